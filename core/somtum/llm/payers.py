"""Record which account pays for each backend, when the user chooses it. It never changes by itself.

A worker inherits the environment of whichever project woke it, so a call's environment is rebuilt from
the record.
"""

import os
import re
import shutil
from collections.abc import Mapping

import msgspec

from somtum import config, registry
from somtum.hookspecs import Backend
from somtum.kit.jsonl import identity
from somtum.model import SomtumError
from somtum.settings import Payer, Settings

LOCAL = "local"
AGENT = "agent"

_ANY_KEY_OR_ENDPOINT = r".*_(?:API_KEY|AUTH_TOKEN|BASE_URL|API_BASE)"


class NotNowError(SomtumError):
    """The call did not start, and cost nothing. Its work should wait."""


def backend_for(settings: Settings, agent: str | None) -> str:
    """The backend for this agent's text. With `agent`, text goes to no vendor that did not hold it."""
    if settings.extraction.backend != AGENT:
        return settings.extraction.backend
    harness = registry.harnesses().get(agent or "")
    return harness.backend if harness and harness.backend else LOCAL


def backend(name: str) -> Backend:
    if found := registry.backends().get(name):
        return found
    raise NotNowError(f'No backend is called "{name}". Choose one: somtum config set extraction.backend NAME')


def record(name: str, project: str | None) -> str:
    """Note who would pay for this backend as things stand, and say so in a sentence."""
    payer = backend(name).payer(config.load(project), os.environ)
    if payer.key_variable and (key := os.environ.get(payer.key_variable)):
        payer = msgspec.structs.replace(payer, key_fingerprint=_fingerprint(key))
    with config.editing(project) as settings:
        settings.setdefault("payers", {})[name] = msgspec.to_builtins(payer)
    return describe(name, payer)


def drop_with(key: str, project: str | None) -> None:
    """A record must not outlive the setting that was unset: text would go on going to its endpoint."""
    with config.editing(project, check=False) as settings:
        recorded = settings.get("payers")
        if project and key in ("extraction", "extraction.backend"):
            settings.pop("payers", None)
        elif key in ("extraction", "extraction.base_url") and isinstance(recorded, dict):
            settings["payers"] = {name: payer for name, payer in recorded.items() if "program" in payer}


def describe(name: str, payer: Payer) -> str:
    key = f"the key in {payer.key_variable}" if payer.key_variable else "the account that the agent is set up with"
    account = {"login": "your login", "key": key, "none": "no key"}[payer.auth]
    program = f", through {payer.program}" if payer.program else ""
    endpoint = f", at {re.sub(r'//[^/]*@', '//', payer.endpoint)}" if payer.endpoint else ""
    return f"{name} is paid for with {account}{program}{endpoint}."


def resolve(name: str, settings: Settings) -> tuple[Payer, dict[str, str]]:
    """The recorded payer and the environment to call it in. Raises `NotNowError` rather than use another."""
    again = f"somtum config set extraction.backend {settings.extraction.backend}"
    payer = settings.payers.get(name)
    if payer is None or ((settings.extraction.base_url or payer.endpoint) != payer.endpoint and not payer.program):
        raise NotNowError(f"Nobody is recorded as paying for {name}. Confirm who does: {again}")
    if payer.program and not shutil.which(payer.program):
        raise NotNowError(f"{payer.program} is gone. Record where it is now: {again}")
    environ = _without_accounts(os.environ) | payer.environment | {"SOMTUM_DISABLE": "1"}
    if payer.auth == "key" and payer.key_variable:
        key = os.environ.get(payer.key_variable)
        if not key:
            raise NotNowError(f"{payer.key_variable} is not set. Export it, then run: somtum capture")
        if payer.key_fingerprint not in (None, _fingerprint(key)):
            raise NotNowError(f"{payer.key_variable} is not the key that was recorded. To use this one: {again}")
        environ[payer.key_variable] = key
    return payer, environ


def pin_key(name: str, project: str, environ: Mapping[str, str]) -> None:
    """If there was no key yet when the backend was chosen, the first that pays is the one from then on."""
    payer = config.load(project).payers[name]
    if payer.auth == "key" and payer.key_variable and not payer.key_fingerprint:
        with config.editing(project if name in config.written(project).get("payers", {}) else None) as settings:
            settings["payers"][name]["key_fingerprint"] = _fingerprint(environ[payer.key_variable])


def _without_accounts(environ: Mapping[str, str]) -> dict[str, str]:
    patterns = [getattr(each, "account_variables", "") for each in registry.backends().values()]
    selects = re.compile("|".join([_ANY_KEY_OR_ENDPOINT, *filter(None, patterns)]))
    return {name: value for name, value in environ.items() if not selects.fullmatch(name)}


def _fingerprint(key: str) -> str:
    return identity(key)[:8]
