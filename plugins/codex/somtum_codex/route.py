"""The provider and account that Codex uses, from its settings, its command line and its rollouts."""

import contextlib
import json
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from somtum import Event, Route, SessionStart
from somtum.kit import jsonl, routes, tomlfile, transcripts
from somtum.kit.fields import mapping, string
from somtum.kit.routes import Variables
from somtum.settings import Account
from somtum_codex import paths
from somtum_codex.arguments import Launch

KEY = "CODEX_API_KEY"
PROFILE, PROVIDER, MODEL = "SOMTUM_CODEX_PROFILE", "SOMTUM_CODEX_PROVIDER", "SOMTUM_CODEX_MODEL"
"""What a session's command line chose, so that a call can choose the same."""
ARGUMENTS = "SOMTUM_CODEX_ARGUMENTS"
"""The wrapper sets this for the hook that it runs once Codex has gone."""

_ANY = Variables(selectors=("CODEX_HOME",), options=("CODEX_CA_CERTIFICATE", PROFILE, PROVIDER, MODEL))
_OSS = Variables(endpoints=("CODEX_OSS_BASE_URL",), selectors=("CODEX_OSS_PORT",))
_BUILT_IN: dict[str, tuple[Account, Variables]] = {
    "openai": ("login", Variables(endpoints=("OPENAI_BASE_URL",), selectors=("OPENAI_ORGANIZATION", "OPENAI_PROJECT"))),
    "amazon-bedrock": ("cloud", routes.AWS),
    **dict.fromkeys(("ollama", "lmstudio", "oss"), ("none", _OSS)),
}
_OWN_CREDENTIALS = ("experimental_bearer_token", "auth", "aws", "http_headers", "env_http_headers")
_CHOOSES_A_PROVIDER = r"CODEX_\w*(?:BASE_URL|ENDPOINT|PROVIDER|ACCESS_TOKEN)"


class CodexSettings:
    """Codex's settings, with those of a profile and of `-c` laid over them."""

    def __init__(self, environ: Mapping[str, str], launch: Launch | None = None) -> None:
        ignored = launch and launch.options("--ignore-user-config")
        written = {} if ignored else tomlfile.load(paths.config_file(environ))
        profile = environ.get(PROFILE) or string(written.get("profile"))
        layers = [mapping(written, "profiles", profile)]
        layers += [tomlfile.load(paths.home(environ) / f"{profile}.config.toml")] if profile else []
        layers += [_override(option.value) for option in launch.options("--config")] if launch else []
        for layer in layers:
            written = _overlaid(written, layer)
        self.values = written
        self.provider_name = environ.get(PROVIDER) or string(written.get("model_provider")) or "openai"
        self.provider = mapping(written, "model_providers", self.provider_name)
        self.uses_login = self.provider_name == "openai" or bool(self.provider.get("requires_openai_auth"))
        self.model = environ.get(MODEL) or string(written.get("model"))


def _override(text: str) -> dict[str, Any]:
    key, _, value = text.partition("=")
    for form in (value, json.dumps(value.strip("\"' "))):  # What is not TOML is taken as text.
        with contextlib.suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"{key} = {form}")
    return {}


def _overlaid(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _overlaid(mapping(base, key), new) if isinstance(new, dict) else new for key, new in over.items()
    }


def _launch(environ: Mapping[str, str], event: Event) -> Launch | None:
    """The command line of the session's Codex. Under the shared server, one with a profile is the safer guess."""
    if ARGUMENTS in environ:
        return Launch(json.loads(environ[ARGUMENTS]))
    from somtum.kit import programs
    from somtum_codex import daemon

    command = programs.started_by("codex")
    terminals = daemon.launches(event.directory) if isinstance(event, SessionStart) and daemon.is_our_parent() else []
    with_profile = (launch for launch, _ in terminals if launch.value("--profile"))
    return next(with_profile, Launch(command[1:]) if command else None)


def route(environ: Mapping[str, str], event: Event | None) -> Route:
    found = dict(environ)
    if launch := _launch(environ, event) if event else None:
        found |= {PROFILE: launch.value("--profile"), MODEL: launch.value("--model") or launch.value("-m")}
    # Only `codex exec` takes this key in place of the login.
    if event and not (launch.is_session and not launch.is_interactive if launch else not has_login(environ)):
        found.pop(KEY, None)
    return _route(CodexSettings(found, launch), found)


def has_login(environ: Mapping[str, str]) -> bool:
    return (paths.home(environ) / "auth.json").exists()


def _route(settings: CodexSettings, environ: Mapping[str, str]) -> Route:
    name, provider = settings.provider_name, settings.provider
    found = routes.without_default(environ, "CODEX_HOME", "~/.codex") | {PROVIDER: name}
    account, table = _BUILT_IN.get(name) or ("login" if settings.uses_login else "none", Variables())
    key = string(provider.get("env_key")) or (KEY if settings.uses_login and found.get(KEY) else None)
    credentials = routes.selected(provider, _OWN_CREDENTIALS)
    endpoint = string(provider.get("base_url")) or string(name == "openai" and settings.values.get("openai_base_url"))
    if "aws" in provider or is_azure(name, endpoint):
        account, table = "cloud", table + (routes.AWS if "aws" in provider else Variables())
    elif key or credentials:
        account = "key"
    table += _ANY + Variables(secrets=tuple(map(string, mapping(provider, "env_http_headers").values())))
    unknown = routes.unknown_variable(found, _CHOOSES_A_PROVIDER, (*_OSS.names, *table.names))
    if not provider and name not in _BUILT_IN:
        unknown = "Codex's settings do not define that provider"
    return routes.build(
        name, account, table, found, endpoint=endpoint, key=key, credential=credentials, unknown=unknown
    )


def is_azure(provider: str, endpoint: str) -> bool:
    return "azure" in f"{provider} {endpoint}".lower()


def recorded_routes(path: Path, environ: Mapping[str, str]) -> Iterator[tuple[float, Route]]:
    """Its first line names the provider, and a later one does if it was resumed with another."""
    for raw in transcripts.lines(path):
        if b'"model_provider' in raw and (line := jsonl.decode(raw, jsonl.OBJECT)):
            payload = mapping(line, "payload")
            if name := string(
                payload.get("model_provider") or mapping(payload, "thread_settings").get("model_provider_id")
            ):
                yield jsonl.seconds(string(line.get("timestamp"))), _named(name, environ)


def _named(provider: str, environ: Mapping[str, str]) -> Route:
    """With the first profile that chooses this provider, if the settings themselves do not."""
    plain = {name: value for name, value in environ.items() if name != PROVIDER}
    profiles = sorted(path.name.removesuffix(".config.toml") for path in paths.home(plain).glob("*.config.toml"))
    choices = (plain, *(plain | {PROFILE: name} for name in profiles))
    chosen = next(
        (each for each in choices if CodexSettings(each).provider_name == provider), plain | {PROVIDER: provider}
    )
    return _route(CodexSettings(chosen), chosen)
