"""The provider and account that Gemini uses, from its settings, its variables and its `.env` file."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from somtum import Event, Route
from somtum.kit import files, jsonfile, routes
from somtum.kit.fields import mapping, string
from somtum.kit.routes import Variables
from somtum_gemini.harness import folder

_KEY, _ENDPOINT, _LOGIN, _VERTEX = "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "oauth-personal", "vertex-ai"
_ANY = Variables(
    selectors=("GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_SETTINGS_PATH"),
    secrets=("GEMINI_CLI_CUSTOM_HEADERS",),
    options=("GOOGLE_GENAI_API_VERSION", "GEMINI_API_KEY_AUTH_MECHANISM", "GEMINI_FORCE_ENCRYPTED_FILE_STORAGE"),
)
_CLOUD = routes.GOOGLE_CLOUD + Variables(selectors=("GOOGLE_CLOUD_PROJECT_ID",))
_BY_KEY = Variables(endpoints=(_ENDPOINT,), secrets=(_KEY,))
_TABLES = {
    # In the order in which Gemini tries them, if none is selected.
    _LOGIN: Variables(options=("GOOGLE_GENAI_USE_GCA",), endpoints=("CODE_ASSIST_ENDPOINT",)) + _CLOUD,
    _VERTEX: _CLOUD
    + Variables(
        endpoints=("GOOGLE_VERTEX_BASE_URL",), secrets=("GOOGLE_API_KEY",), options=("GOOGLE_GENAI_USE_VERTEXAI",)
    ),
    "gateway": _BY_KEY,
    "gemini-api-key": _BY_KEY,
    "compute-default-credentials": _CLOUD + Variables(options=("GEMINI_CLI_USE_COMPUTE_ADC", "CLOUD_SHELL")),
}
_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": "C:/ProgramData/gemini-cli"}
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export )?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\s]*))""", re.MULTILINE)


def settings_files(environ: Mapping[str, str], directory: str | None) -> list[Path]:
    """A later file outranks an earlier one."""
    system = Path(_SYSTEM.get(sys.platform, "/etc/gemini-cli"), "settings.json")
    system = Path(environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or system)
    own = [Path(directory, ".gemini", "settings.json")] if directory else []
    return [system.with_name("system-defaults.json"), folder(environ) / "settings.json", *own, system]


def settings(environ: Mapping[str, str], directory: str | None) -> list[dict[str, Any]]:
    return [jsonfile.load(path, comments=True) for path in settings_files(environ, directory)]


def variables(environ: Mapping[str, str], directory: str | None) -> dict[str, str]:
    """Gemini reads the nearest `.env` file, for the variables that are not set."""
    places = (*((Path(directory), *Path(directory).parents) if directory else ()), folder(environ).parent)
    found = next(
        (file for place in places for name in (".gemini/.env", ".env") if (file := place / name).is_file()), None
    )
    written = _ASSIGNMENT.findall(files.read_text(found)) if found else []
    return {**{name: "".join(value) for name, *value in written}, **environ}


def _method(environ: Mapping[str, str], directory: str | None) -> str:
    selected = [string(mapping(each, "security", "auth").get("selectedType")) for each in settings(environ, directory)]
    implied = (
        *(environ.get(name) == "true" for name in ("GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI")),
        *map(environ.get, (_ENDPOINT, _KEY)),
        "true" in map(environ.get, ("CLOUD_SHELL", "GEMINI_CLI_USE_COMPUTE_ADC")),
    )
    by_variable = (name for name, is_set in zip(_TABLES, implied, strict=True) if is_set)
    return next(filter(None, reversed(selected)), "") or next(by_variable, "")


def route(environ: Mapping[str, str], event: Event | None) -> Route:
    directory, in_hook = event.directory if event else None, event and "GEMINI_SESSION_ID" in environ
    found = environ if in_hook else variables(environ, directory)  # A hook has the outcome already.
    found = routes.without_default(found, _ENDPOINT, "https://generativelanguage.googleapis.com")
    if (method := _method(found, directory)) not in _TABLES:
        return Route(unknown=f'Somtum does not know the sign-in "{method}"' if method else "Gemini is not signed in")
    table = _ANY + _TABLES[method]
    if method == _LOGIN:
        account = jsonfile.load(folder(found) / "google_accounts.json").get("active")
        return routes.build("google", "login", table, found, credential=account)
    if _KEY in table.secrets:  # An MCP server is not given the key. Otherwise, a missing one is in the keychain.
        return routes.build("google", "key", table, found, key=_KEY if event and not in_hook else None)
    return routes.build("vertex" if method == _VERTEX else "google", "cloud", table, found)
