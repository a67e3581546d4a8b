"""The provider and account that Claude Code uses, from its variables, its settings and its transcripts."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from somtum import Event, Route
from somtum.kit import jsonfile, jsonl, routes, transcripts
from somtum.kit.fields import mapping, string
from somtum.kit.routes import Variables
from somtum_claude_code import paths

KEY, ENDPOINT, LOGIN_TOKEN = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN"
_TOKEN = "ANTHROPIC_AUTH_TOKEN"

_ANY = Variables(
    selectors=("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"),
    secrets=("ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE"),
    options=("ANTHROPIC_DEFAULT_HAIKU_MODEL", "CLAUDE_CODE_CERT_STORE", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"),
)
_DIRECT = Variables(endpoints=(ENDPOINT,), secrets=(_TOKEN, KEY))
_AZURE = Variables(
    selectors=("AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_CONFIG_DIR"), secrets=("AZURE_CLIENT_SECRET",)
)
_CLOUDS = {
    # Each has CLAUDE_CODE_USE_X, CLAUDE_CODE_SKIP_X_AUTH, and variables that start with the prefix.
    "bedrock": ("BEDROCK", "ANTHROPIC_BEDROCK", routes.AWS),
    "mantle": ("MANTLE", "ANTHROPIC_BEDROCK_MANTLE", routes.AWS),
    "anthropicAws": ("ANTHROPIC_AWS", "ANTHROPIC_AWS", routes.AWS),
    "vertex": ("VERTEX", "ANTHROPIC_VERTEX", routes.GOOGLE_CLOUD),
    "anthropicGoogleCloud": ("ANTHROPIC_GOOGLE_CLOUD", "ANTHROPIC_GOOGLE_CLOUD", routes.GOOGLE_CLOUD),
    "foundry": ("FOUNDRY", "ANTHROPIC_FOUNDRY", _AZURE),
}
_SWITCHES = {name: f"CLAUDE_CODE_USE_{switch}" for name, (switch, _, _) in _CLOUDS.items()}
_TABLES = {
    name: account
    + Variables(
        endpoints=(f"{prefix}_BASE_URL",),
        selectors=(
            *(_SWITCHES[name], f"CLAUDE_CODE_SKIP_{switch}_AUTH"),
            *(f"{prefix}_{end}" for end in ("PROJECT", "PROJECT_ID", "LOCATION", "RESOURCE", "WORKSPACE_ID")),
        ),
        secrets=(f"{prefix}_API_KEY", f"{prefix}_AUTH_TOKEN"),
    )
    for name, (switch, prefix, account) in _CLOUDS.items()
}
_CHOOSES_A_PROVIDER = (
    r"CLAUDE_CODE_(?:USE_\w+|SUBPROCESS_ENV_SCRUB|CUSTOM_OAUTH_URL|(?:API_KEY|GATEWAY_TOKEN)_FILE_DESCRIPTOR)"
    r"|ANTHROPIC_(?:\w+_(?:URL|ENDPOINT|SOCKET)|PROFILE|FEDERATION_\w+|IDENTITY_\w+)"
)
_KNOWN = {
    *(f"CLAUDE_CODE_USE_{name}" for name in ("POWERSHELL_TOOL", "COWORK_PLUGINS", "NATIVE_FILE_SEARCH", "CCR_V2")),
    *(name for table in (_DIRECT, *_TABLES.values()) for name in table.names),
}
_MODEL = re.compile(rb'"message": ?\{[^{]*?"model": ?"([^"]*)"')


class _State(Struct, rename="camel"):
    oauth_account: Any = None
    custom_api_key_responses: Any = None


_STATE = msgspec.json.Decoder(_State)


def _settings(environ: Mapping[str, str], directory: str | None) -> list[dict[str, Any]]:
    """A later file outranks an earlier one."""
    own = paths.project_settings(Path(directory)) if directory else []
    return [jsonfile.load(path) for path in reversed([*paths.managed_settings(), *own, paths.settings(environ)])]


def variables(environ: Mapping[str, str], directory: str | None) -> dict[str, str]:
    """Its settings outrank its environment. A process that it started has the outcome already, flags included."""
    layers = (mapping(each, "env") for each in _settings(environ, directory))
    written = {name: str(value) for layer in layers for name, value in layer.items()}
    return {**written, **environ} if directory and "CLAUDECODE" in environ else {**environ, **written}


def _state(environ: Mapping[str, str]) -> _State:
    file = paths.state(environ)
    return (jsonl.decode(file.read_bytes(), _STATE) if file.is_file() else None) or _State()


def key_is_spare(environ: Mapping[str, str]) -> bool:
    """A subscriber may hold an API key for other work. A session in a terminal uses it only once it is approved."""
    state = _state(environ)
    if environ.get(KEY, "")[-20:] in (mapping(state.custom_api_key_responses).get("approved") or ()):
        return False
    # Only whether there is a login is looked at. On macOS it is in the keychain, and the account is on file.
    credentials = paths.folder(environ) / ".credentials.json"  # It may hold MCP servers' logins alone.
    return bool(state.oauth_account) or "claudeAiOauth" in jsonfile.load(credentials)


def route(environ: Mapping[str, str], event: Event | None) -> Route:
    directory = event.directory if event else None
    found = routes.without_default(variables(environ, directory), ENDPOINT, "https://api.anthropic.com")
    found = routes.without_default(found, "CLAUDE_CONFIG_DIR", "~/.claude")
    unknown, entry = (
        routes.unknown_variable(found, _CHOOSES_A_PROVIDER, _KNOWN),
        found.get("CLAUDE_CODE_ENTRYPOINT", ""),
    )
    if clouds := [name for name, switch in _SWITCHES.items() if routes.is_on(found.get(switch))]:
        return routes.build(clouds[0], "cloud", sum(map(_TABLES.__getitem__, clouds), _ANY), found, unknown=unknown)
    if entry.endswith("-3p") and not found.get(ENDPOINT):
        unknown = unknown or "the desktop app chose the provider"
    if found.get(KEY) and event and not entry.startswith("sdk") and key_is_spare(found):
        del found[KEY]
    helpers = [each["apiKeyHelper"] for each in _settings(environ, directory) if each.get("apiKeyHelper")]
    if helpers or routes.selected(found, _DIRECT.secrets):
        return routes.build("anthropic", "key", _ANY + _DIRECT, found, credential=helpers[-1:], unknown=unknown)
    account = routes.selected(mapping(_state(found).oauth_account), ("accountUuid", "organizationUuid"))
    return routes.build("anthropic", "login", _ANY + _DIRECT, found, credential=account, unknown=unknown)


def _cloud(provider: str) -> Route:
    return Route(provider=provider, account="cloud", unknown="its transcript does not name the account")


def recorded_routes(path: Path, environ: Mapping[str, str]) -> Iterator[tuple[float, Route]]:
    """Only recent versions write such a line, and it has no time of its own."""
    dated, is_old = b"", not any(name == ENDPOINT or name in _SWITCHES.values() for name in environ)
    for raw in transcripts.lines(path):
        # A cloud has its own names for models. A gateway may pass them on, so they count only where no hook saw one.
        if is_old and b'"assistant"' in raw and (model := _MODEL.search(raw)):
            is_old = False
            if cloud := "bedrock" if b"anthropic." in model[1] else "vertex" if b"@" in model[1] else "":
                yield 0, _cloud(cloud)
        if b'"api-request-route"' not in raw[:40]:
            dated = raw if b'"timestamp"' in raw else dated
            continue
        provider = string(mapping(jsonl.decode(raw, jsonl.OBJECT)).get("provider"))
        times = re.findall(rb'"timestamp": ?"([^"]+)"', dated)
        at = jsonl.seconds(times[-1].decode()) if times else 0
        if provider == "customEndpoint":
            yield at, Route(endpoint="a gateway", unknown="its transcript does not say which")
        elif provider in _CLOUDS:
            yield at, _cloud(provider)
        elif provider in ("anthropic", "firstParty"):
            yield at, Route(provider="anthropic", unknown="its transcript does not name the account")
