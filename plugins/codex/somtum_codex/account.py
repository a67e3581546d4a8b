"""Which account a `codex` child would bill."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from somtum import Payer, SomtumError
from somtum.kit import jsonl, processes
from somtum_codex import configfile, places, program
from somtum_codex.configfile import Table

_KEY = "CODEX_API_KEY"
_SELECTORS = ("CODEX_HOME", "CODEX_CA_CERTIFICATE", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT")
_OTHER_SELECTORS = ("CODEX_OSS_BASE_URL", "CODEX_OSS_PORT", "AWS_PROFILE", "AWS_REGION")
_OWN_CREDENTIALS = ("experimental_bearer_token", "auth", "aws", "http_headers", "env_http_headers")
_MARK = "SOMTUM_CODEX_ACCOUNT"
_TIMEOUT = 20


class Account:
    """What Codex's own settings and login say. They outrank the environment, so an edit could move the bill."""

    def __init__(self, codex: str, environ: Mapping[str, str], timeout: float = _TIMEOUT) -> None:
        written = configfile.load(places.config_file(environ))
        self.settings = written | configfile.table(written, "profiles", str(written.get("profile")))
        self.provider_name = str(self.settings.get("model_provider") or "openai")
        self.provider: Table = configfile.table(self.settings, "model_providers", self.provider_name)
        self.endpoint = self.provider.get("base_url") or self.settings.get("openai_base_url")
        self.uses_login = self.provider_name == "openai" or bool(self.provider.get("requires_openai_auth"))
        self.login = _login(codex, environ, min(timeout, _TIMEOUT)) if self.uses_login else ""

    def mark(self) -> str:
        chosen = self.provider_name, self.endpoint, self.provider.get("env_key")
        return jsonl.identity(*chosen, "API key" in self.login)[:8]

    def is_recorded_in(self, payer: Payer) -> bool:
        return payer.environment.get(_MARK) in (None, self.mark())


def _login(codex: str, environ: Mapping[str, str], timeout: float) -> str:
    """Codex's sentence on how it is logged in, or nothing. Its credentials are never opened."""
    keyless = {name: value for name, value in environ.items() if name != _KEY}
    done = processes.run([codex, "login", "status"], environ=keyless, timeout=timeout)
    return "" if done.returncode else done.stdout + done.stderr


def payer(environ: Mapping[str, str]) -> Payer:
    codex = str(Path(program.find(environ)).absolute())
    try:
        account = Account(codex, environ)
    except (OSError, subprocess.TimeoutExpired):
        raise SomtumError(f"{codex} does not say how it is logged in. Try: codex login status") from None
    selectors = _SELECTORS if account.provider_name == "openai" else _SELECTORS + _OTHER_SELECTORS
    environment = {name: environ[name] for name in selectors if environ.get(name)} | {_MARK: account.mark()}
    # A subscriber may hold a key for other work, so it counts only where there is no login.
    spare_key = _KEY if account.uses_login and not account.login and environ.get(_KEY) else None
    variable = account.provider.get("env_key") or spare_key
    holds_key = "API key" in account.login or any(map(account.provider.get, _OWN_CREDENTIALS))
    endpoint = account.endpoint or (account.uses_login and environ.get("OPENAI_BASE_URL"))
    return Payer(
        auth="key" if variable or holds_key else "login" if account.uses_login else "none",
        program=codex,
        endpoint=re.sub(r"(?<=//)[^/]*@|\?.*", "", str(endpoint)) if endpoint else None,
        key_variable=variable,
        environment=environment,
    )
