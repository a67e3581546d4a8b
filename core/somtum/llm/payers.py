"""Record which account pays for each backend, when the user chooses it. It never changes by itself.

A worker inherits the environment of whichever project woke it, so a call's environment is rebuilt from
the record.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum import config, registry
from somtum.config import home
from somtum.hookspecs import Backend, Harness
from somtum.kit.routes import fingerprint, same
from somtum.model import NotNowError as NotNowError
from somtum.model import SomtumError
from somtum.settings import Allowed, Payer, Route, Settings

LOCAL = "local"
AGENT = "agent"

_ANY_KEY_OR_ENDPOINT = r".*_(?:API_KEY|AUTH_TOKEN|BASE_URL|API_BASE)"
_SYSTEM_VARIABLES = (
    "PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_.*|TMPDIR|TE?MP|DO_NOT_TRACK|DBUS_SESSION_BUS_ADDRESS"
    "|XDG_(?:CACHE_HOME|DATA_HOME|STATE_HOME|RUNTIME_DIR)|LD_LIBRARY_PATH|SOMTUM_HOME|TIKTOKEN_CACHE_DIR"
    "|(?:NVM|VOLTA|ASDF|MISE|PYENV)_(?:DIR|DATA_DIR|HOME|ROOT)"
    "|(?i:(?:HTTPS?|ALL|NO)_PROXY)|SSL_CERT_(?:FILE|DIR)|(?:REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
    r"|SYSTEM(?:ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|USER(?:PROFILE|NAME)|(?:LOCAL)?APPDATA|HOME(?:DRIVE|PATH)|PROGRAM\S+"
)
"""What any program needs to start and to reach the network. None of them chooses an account."""


class Destination(Struct, frozen=True):
    """Where a call can go now."""

    backend: str
    payer: Payer
    model: str | None
    environ: dict[str, str]
    allowed: Allowed | None = None
    """Set if the payer is that of an allowed route, and not the backend's own."""


def backend_for(settings: Settings, agent: str | None) -> str:
    """The usual backend for this agent's text. `routes` decides whether a session may use it."""
    if settings.extraction.backend != AGENT:
        return settings.extraction.backend
    harness = registry.harnesses().get(agent or "")
    return harness.backend if harness and harness.backend else LOCAL


def backend(name: str) -> Backend:
    if found := registry.backends().get(name):
        return found
    raise NotNowError(f'No backend is called "{name}". Choose one: somtum config set extraction.backend NAME')


def _harness(name: str) -> Harness | None:
    return next((each for each in registry.harnesses().values() if each.backend == name), None)


def current(name: str, settings: Settings) -> Payer:
    """Who would pay for this backend as things stand."""
    payer = backend(name).payer(settings, os.environ)
    key = os.environ.get(payer.key_variable or "")
    return replace(payer, key_fingerprint=fingerprint(key)) if key and not payer.key_fingerprint else payer


def record(name: str, project: str | None) -> str:
    """Note who pays for this backend, and say so in a sentence."""
    payer = current(name, config.load(project))
    with config.editing(project) as settings:
        settings.setdefault("payers", {})[name] = msgspec.to_builtins(payer)
    return describe(name, payer, config.load(project).extraction.model)


def drop_with(key: str, project: str | None) -> None:
    """A record must not outlive the setting that was unset: text would go on going to its endpoint."""
    with config.editing(project, check=False) as settings:
        recorded = settings.get("payers")
        if project and key in ("extraction", "extraction.backend"):
            settings.pop("payers", None)
        elif key in ("extraction", "extraction.base_url") and isinstance(recorded, dict):
            settings["payers"] = {name: payer for name, payer in recorded.items() if "program" in payer}


def describe(name: str, payer: Payer, model: str | None = None) -> str:
    key = f"the key in {payer.key_variable}" if payer.key_variable else "the account that the agent is set up with"
    account = {"login": "your login", "key": key, "none": "no key"}[payer.auth]
    provider = f" for {payer.route.provider}" if payer.route and payer.route.provider else ""
    program = f", through {payer.program}" if payer.program else ""
    endpoint = f", at {re.sub(r'//[^/]*@', '//', payer.endpoint)}" if payer.endpoint else ""
    reader = f" The model is {asked}." if (asked := model or payer.model or backend(name).default_model) else ""
    return f"{name} is paid for with {account}{provider}{program}{endpoint}.{reader}"


def route_of(name: str, payer: Payer) -> Route | None:
    """The route of its calls. None for a backend that runs through no agent."""
    if not (harness := _harness(name)):
        return None
    stand_in = {payer.key_variable: "?"} if payer.key_variable else {}
    route = payer.route or harness.route(payer.environment | stand_in, None)
    unseen = [each for each, value in route.keys.items() if value == fingerprint("?") or each == payer.key_variable]
    return replace(route, keys=route.keys | dict.fromkeys(unseen, payer.key_fingerprint or ""))


def resolve(name: str, settings: Settings, allowed: Allowed | None = None) -> Destination:
    """The recorded payer and the environment to call it in. Raises `NotNowError` rather than use another."""
    again = f"somtum config set extraction.backend {settings.extraction.backend}"
    runner, payer, model = backend(name), settings.payers.get(name), settings.extraction.model
    if allowed:
        again, payer, model = allowed.command, allowed.payer, None
    elif payer and not payer.program and settings.extraction.base_url not in (None, payer.endpoint):
        payer = None
    if payer is None:
        raise NotNowError(f"No account is set to pay for {name}. Confirm one: {again}")
    try:
        environ = _inherited(runner) | payer.environment | {"SOMTUM_DISABLE": "1"}
        route, harness = route_of(name, payer), _harness(name)
        keys = {payer.key_variable: payer.key_fingerprint or ""} if payer.auth == "key" and payer.key_variable else {}
        for variable, hashed in ((payer.route.keys if payer.route else {}) | keys).items():
            environ[variable] = _key(variable, hashed, name, _values(variable, harness, payer, allowed), again)
        if harness and route and payer.route and not same(harness.route(environ, None), route):
            fix = f"Send its text elsewhere: {again} --through BACKEND" if allowed else f"To use it: {again}"
            raise NotNowError(f"{harness.title} is now set up with another provider or account. {fix}")
    except SomtumError as error:
        raise NotNowError(str(error)) from None
    if payer.program:
        payer = replace(payer, program=_program(payer.program, runner, harness))
    return Destination(name, payer, model or payer.model or runner.default_model, environ, allowed)


def _inherited(runner: Backend) -> dict[str, str]:
    if (own := getattr(runner, "allowed_variables", None)) is not None:
        allowed = re.compile(f"{_SYSTEM_VARIABLES}|{own}")
        return {name: value for name, value in os.environ.items() if allowed.fullmatch(name)}
    patterns = [getattr(each, "account_variables", "") for each in registry.backends().values()]
    selects = re.compile("|".join([_ANY_KEY_OR_ENDPOINT, *filter(None, patterns)]))
    return {name: value for name, value in os.environ.items() if not selects.fullmatch(name)}


def _values(variable: str, harness: Harness | None, payer: Payer, allowed: Allowed | None) -> Iterator[str | None]:
    """Wherever the user may keep a key: in the environment, or in the agent's own settings."""
    yield from (os.environ.get(variable), os.environ.get(f"SOMTUM_{variable}"))
    if harness:
        for environ in (payer.environment, os.environ):
            yield harness.variables(environ, allowed.directory if allowed else None).get(variable)


def _key(variable: str, hashed: str, name: str, values: Iterator[str | None], again: str) -> str:
    found = list(filter(None, values))
    if key := next((each for each in found if hashed in ("", fingerprint(each))), None):
        return key
    if found:
        raise NotNowError(f"{variable} is not the key that was recorded. To use this one: {again}")
    if variable in getattr(backend(name), "hidden_variables", ()):
        raise NotNowError(f"{_about_hidden(variable)} Until then, run in a terminal: somtum capture")
    raise NotNowError(f"{variable} is not set. Export it, then run: somtum capture")


def hidden_key(name: str, payer: Payer) -> str:
    """What to do if this payer's key is at hand here, but will not be for a worker that a hook wakes."""
    variable, harness = payer.key_variable or "", _harness(name)
    if not harness or variable not in getattr(backend(name), "hidden_variables", ()):
        return ""
    kept = os.environ.get(f"SOMTUM_{variable}") or harness.variables(payer.environment, None).get(variable)
    return "" if kept else _about_hidden(variable)


def _about_hidden(variable: str) -> str:
    return (
        f"The agent hides {variable} from its hooks. To give it to Somtum as well, put "
        f"""`export SOMTUM_{variable}="${variable}"` after it in your shell's start-up file."""
    )


def _program(recorded: str, runner: Backend, harness: Harness | None) -> str:
    if Path(recorded).is_absolute() and shutil.which(recorded):
        return recorded
    seen = home.path("programs", harness.name) if harness else None
    running = shutil.which(seen.read_text(encoding="utf-8")) if seen and seen.exists() else None
    if found := running or getattr(runner, "find_program", lambda _: None)(os.environ) or shutil.which(recorded):
        return found
    raise NotNowError(
        f"{Path(recorded).name} was not found, on the PATH or in an app. Install it, or extract without a model: "
        "somtum config set extraction.backend local --global"
    )


def pin_key(destination: Destination, project: str) -> None:
    """If there was no key yet when the backend was chosen, the first that pays is the one from then on."""
    name, payer, allowed = destination.backend, destination.payer, destination.allowed
    if payer.auth == "key" and payer.key_variable and not payer.key_fingerprint:
        own = not allowed and name in config.written(project).get("payers", {})
        with config.editing(project if own else None) as settings:
            written = settings["routes"][allowed.id]["payer"] if allowed else settings["payers"][name]
            written["key_fingerprint"] = fingerprint(destination.environ[payer.key_variable])
