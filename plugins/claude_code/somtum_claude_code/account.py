"""Which account a `claude` child would bill."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from somtum import Payer, SomtumError
from somtum.kit import hookfile, jsonl
from somtum_claude_code import places
from somtum_claude_code.lines import mapping

_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_TOKENS = ("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_KEY, _ENDPOINT = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
_SELECTORS = ("CLAUDE_CONFIG_DIR", _ENDPOINT, "ANTHROPIC_DEFAULT_HAIKU_MODEL", *_CLOUDS)
_CLOUD_SELECTORS = (
    *("AWS_PROFILE", "AWS_REGION", "ANTHROPIC_BEDROCK_BASE_URL", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"),
    *("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID", "ANTHROPIC_VERTEX_BASE_URL", "CLAUDE_CODE_SKIP_VERTEX_AUTH"),
    *("ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"),
)
_SETTINGS_HASH = "SOMTUM_CLAUDE_SETTINGS"


def payer(environ: Mapping[str, str]) -> Payer:
    program = shutil.which("claude", path=environ.get("PATH"))
    if not program:
        raise SomtumError("claude is not on the PATH. Put it there, or choose another extraction.backend.")
    in_cloud = any(environ.get(name) for name in _CLOUDS)
    selectors = _SELECTORS + _CLOUD_SELECTORS if in_cloud else _SELECTORS
    environment = {name: environ[name] for name in selectors if environ.get(name)}
    if kept := _in_settings(environ):
        environment[_SETTINGS_HASH] = _hash(kept)
    own_key = in_cloud or bool(kept.keys() - {_ENDPOINT})
    # A token is always there for Claude Code, but a subscriber may hold an API key for other work.
    candidates = ("ANTHROPIC_FOUNDRY_API_KEY",) if own_key else _TOKENS if _logged_in(environ) else (*_TOKENS, _KEY)
    variable = next((name for name in candidates if environ.get(name)), None)
    return Payer(
        auth="key" if variable or own_key else "login",
        program=str(Path(program).absolute()),
        endpoint=kept.get(_ENDPOINT) or environ.get(_ENDPOINT) or None,
        key_variable=variable,
        environment=environment,
    )


def changed(payer: Payer, environ: Mapping[str, str]) -> bool:
    """Claude Code's settings outrank its environment, so an edit of them could move the bill."""
    kept = _in_settings(environ)
    return payer.environment.get(_SETTINGS_HASH) != (_hash(kept) if kept else None)


def _in_settings(environ: Mapping[str, str]) -> dict[str, Any]:
    settings = hookfile.load(places.settings(environ))
    found = mapping(settings.get("env")) | {"apiKeyHelper": settings.get("apiKeyHelper")}
    return {name: found[name] for name in (_KEY, _ENDPOINT, *_TOKENS, *_CLOUDS, "apiKeyHelper") if found.get(name)}


def _hash(kept: dict[str, Any]) -> str:
    return jsonl.identity(*kept.items())[:8]


def _logged_in(environ: Mapping[str, str]) -> bool:
    """Only whether there is a login is looked at. On macOS it is in the keychain, and the account is on file."""
    credentials = places.folder(environ) / ".credentials.json"  # It may hold MCP servers' logins alone.
    return bool(hookfile.load(places.state(environ)).get("oauthAccount")) or "claudeAiOauth" in hookfile.load(
        credentials
    )
