"""The provider and account that Copilot uses: GitHub's, or one that its variables name."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from somtum import Event, Route
from somtum.kit import jsonfile, jsonl, routes, transcripts
from somtum.kit.fields import mapping
from somtum.kit.routes import Variables
from somtum_copilot.harness import PROVIDER_SECRETS, folder

ENDPOINT = "COPILOT_PROVIDER_BASE_URL"
_GITHUB = Variables(
    selectors=("COPILOT_HOME", "COPILOT_GH_HOST", "GH_HOST", "GH_CONFIG_DIR"),
    secrets=("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"),
)
_CUSTOM = Variables(
    endpoints=(ENDPOINT,),
    selectors=("COPILOT_PROVIDER_TYPE",),
    secrets=PROVIDER_SECRETS,
    options=(
        *("COPILOT_OFFLINE", "COPILOT_MODEL"),
        *(f"COPILOT_PROVIDER_{name}" for name in ("WIRE_API", "TRANSPORT", "AZURE_API_VERSION")),
        *(f"COPILOT_PROVIDER_{name}" for name in ("MODEL_ID", "WIRE_MODEL", "MAX_PROMPT_TOKENS")),
    ),
)
_BYOK = re.compile(rb'"isByok": ?(true|false)')


def _hidden_from_hooks() -> dict[str, str] | None:
    """Copilot neither passes on nor records its provider's address, so that is taken from the running program.

    Of its environment, only the variables in the tables above are used, and of a secret only whether it is set.
    """
    import psutil

    with contextlib.suppress(psutil.Error):
        for process in psutil.Process().parents():
            if Path(process.exe()).name.startswith("copilot"):
                table = _GITHUB + _CUSTOM
                found = routes.selected(process.environ(), table.names)
                return {name: "set" if name in table.secrets else value for name, value in found.items()}
    return None


def route(environ: Mapping[str, str], event: Event | None) -> Route:
    if (hidden := _hidden_from_hooks() if event else {}) is None:
        return Route(unknown="Somtum could not see which provider Copilot was started with")
    found = _route(routes.without_default({**hidden, **environ}, "COPILOT_HOME", "~/.copilot"))
    return replace(found, keys={name: hashed if name in environ else "" for name, hashed in found.keys.items()})


def _route(found: Mapping[str, str]) -> Route:
    if found.get(ENDPOINT):
        return routes.build("custom", "key" if routes.selected(found, _CUSTOM.secrets) else "none", _CUSTOM, found)
    if routes.selected(found, _GITHUB.secrets):
        return routes.build("github", "key", _GITHUB, found)
    user = mapping(jsonfile.load(folder(found) / "config.json", comments=True), "lastLoggedInUser")
    return routes.build("github", "login", _GITHUB, found, credential=routes.selected(user, ("host", "login")))


def recorded_routes(path: Path, environ: Mapping[str, str]) -> Iterator[tuple[float, Route]]:
    for raw in transcripts.lines(path):
        if b'"session.usage_record"' in raw[:40] and (byok := _BYOK.search(raw)):
            at = jsonl.seconds(mapping(jsonl.decode(raw, jsonl.OBJECT)).get("timestamp"))
            if byok[1] == b"true":
                yield at, Route(endpoint="a provider of your own", unknown="its transcript does not say which")
            else:
                yield at, Route(provider="github", unknown="its transcript does not name the account")
