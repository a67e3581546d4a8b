"""The `codex-cli` backend: one model call through `codex exec`, stripped of all that it can do without."""

import json
import re
import subprocess
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from somtum import BackendError, Completion, Payer, Settings, SomtumError, Usage
from somtum.kit import jsonl, processes, programs, tomlfile
from somtum.kit.backend import CommandBackend, Done, Job, complaint, events, selected
from somtum.kit.fields import mapping
from somtum_codex import app_server, paths
from somtum_codex.lines import Item, Tokens

_FLAGS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
_FEATURES_OFF = (
    *("hooks", "shell_tool", "unified_exec", "view_image", "goals", "sleep_tool", "apps", "plugins", "memories"),
    *("image_generation", "tool_suggest", "shell_snapshot", "fast_mode", "unbounded_connection_retries"),
)
_OFF = (
    *("agents.enabled", "skills.include_instructions", "tools.experimental_request_user_input.enabled"),
    *("include_permissions_instructions", "include_environment_context", "include_apps_instructions"),
    *("include_collaboration_mode_instructions", *(f"features.{name}" for name in _FEATURES_OFF)),
)
_SETTINGS = dict.fromkeys(_OFF, "false") | {
    "approval_policy": '"never"',
    "developer_instructions": '""',
    "model_reasoning_effort": '"low"',
    "notify": "[]",
    "project_doc_max_bytes": "0",
    "web_search": '"disabled"',
}
_UNKNOWN_KEY = re.compile(r"(?:unknown configuration field|invalid type: .*\sin) `([^`]+)`")
_REFUSAL = re.compile(r"status:? 4\d\d|usage limit|not logged in|log ?in again|Missing environment variable", re.I)

_KEY = "CODEX_API_KEY"
_SELECTORS = ("CODEX_HOME", "CODEX_CA_CERTIFICATE", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT")
_OTHER_SELECTORS = ("CODEX_OSS_BASE_URL", "CODEX_OSS_PORT", "AWS_PROFILE", "AWS_REGION")
_OWN_CREDENTIALS = ("experimental_bearer_token", "auth", "aws", "http_headers", "env_http_headers")
_MARK = "SOMTUM_CODEX_ACCOUNT"
_LOGIN_SECONDS = 20


class _Event(Struct, frozen=True):
    type: str = ""
    item: Item | None = None
    usage: Tokens | None = None
    message: Any = None


_EVENT = msgspec.json.Decoder(_Event)


class _Account:
    """What Codex's own settings and login say. They outrank the environment, so an edit could move the bill."""

    def __init__(self, codex: str, environ: Mapping[str, str], timeout: float = _LOGIN_SECONDS) -> None:
        written = tomlfile.load(paths.config_file(environ))
        self.settings = written | mapping(written, "profiles", str(written.get("profile")))
        self.provider_name = str(self.settings.get("model_provider") or "openai")
        self.provider = mapping(self.settings, "model_providers", self.provider_name)
        self.endpoint = self.provider.get("base_url") or self.settings.get("openai_base_url")
        self.uses_login = self.provider_name == "openai" or bool(self.provider.get("requires_openai_auth"))
        self.login = _login(codex, environ, min(timeout, _LOGIN_SECONDS)) if self.uses_login else ""
        chosen = self.provider_name, self.endpoint, self.provider.get("env_key"), "API key" in self.login
        self.mark = jsonl.identity(*chosen)[:8]


def _login(codex: str, environ: Mapping[str, str], timeout: float) -> str:
    """Codex's sentence on how it is logged in, or nothing. Its credentials are never opened."""
    keyless = {name: value for name, value in environ.items() if name != _KEY}
    try:
        done = processes.run([codex, "login", "status"], environ=keyless, timeout=timeout)
    except (OSError, subprocess.TimeoutExpired):
        raise SomtumError(f"{codex} does not say how it is logged in. Try: codex login status") from None
    return "" if done.returncode else done.stdout + done.stderr


class Runner(CommandBackend):
    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        account = _Account(codex := programs.find("codex", app_server.INSTALL, environ), environ)
        selectors = _SELECTORS if account.provider_name == "openai" else _SELECTORS + _OTHER_SELECTORS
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
            environment=selected(environ, selectors) | {_MARK: account.mark},
        )

    def run(self, job: Job) -> Completion:
        account, model = _Account(str(job.payer.program), job.environ, job.call.timeout), job.model
        if job.payer.environment.get(_MARK) not in (None, account.mark):
            raise SomtumError("Codex now uses another provider or key. To use it, set extraction.backend again.")
        # A provider of other vendors' models, such as Ollama, does not have OpenAI's small one.
        own = str(account.settings.get("model") or "")
        if model == self.backend.default_model and own and not account.uses_login and not re.match(r"gpt-\d", own):
            model = own
        arguments = [*_FLAGS, *(["--model", model] if model else [])]
        if job.call.schema:
            arguments += ["--output-schema", job.file("schema.json", json.dumps(job.call.schema))]
        settings = _settings(account, job.file("instructions.md", job.call.system.strip() or "Answer."))
        while True:
            options = (f"--config={key}={value}" for key, value in settings.items())
            done = job.run(*arguments, *options, "-", stdin=job.call.prompt)
            # A version that lacks one of these settings refuses to start, before it has sent anything.
            unknown = None if done.stdout else _UNKNOWN_KEY.search(done.stderr)
            known = {key: value for key, value in settings.items() if not (unknown and key.startswith(unknown[1]))}
            if known == settings:
                return _completion(done, model)
            settings = known


def _settings(account: _Account, instructions: str) -> dict[str, str]:
    """These tables are merged into the user's, so each of their servers has to be named."""
    servers = {name: {"enabled": False} for name in mapping(account.settings, "mcp_servers")}
    # Codex refuses any change to a built-in provider.
    once = {account.provider_name: {"request_max_retries": 0, "stream_max_retries": 0}}
    values: dict[str, Any] = {"mcp_servers": servers, "model_instructions_file": instructions}
    values["model_providers"] = account.provider.get("base_url") and once
    return _SETTINGS | {key: tomlfile.inline(value) for key, value in values.items() if value}


def _completion(done: Done, model: str | None) -> Completion:
    printed = events(done, _EVENT)
    answers = [event.item.text for event in printed if event.item and event.item.type == "agent_message"]
    finished = next((event for event in printed if event.type == "turn.completed"), None)
    if finished:
        usage = finished.usage.usage() if finished.usage and finished.usage.input_tokens else None
        if answers and answers[-1]:
            return Completion(text=answers[-1], usage=usage, model=model)
        raise BackendError("codex gave an empty answer.", usage)
    errors = [str(event.message) for event in printed if event.type == "error"]
    notice = errors[-1] if errors else complaint(done)
    never_sent = done.returncode > 0 and not printed
    refused = not answers and bool(_REFUSAL.search(notice))
    raise BackendError(notice, Usage() if never_sent or refused else None)
