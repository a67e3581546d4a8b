"""The provider and account that Copilot uses: GitHub's, or one that its variables name."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from somtum import Event, Route
from somtum.kit import jsonfile, jsonl, routes, transcripts
from somtum.kit.fields import mapping, string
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


def _started_with() -> Mapping[str, str]:
    """The environment of the Copilot above this process, whose hooks do not inherit even the provider's address."""
    import psutil

    for process in psutil.Process().parents():
        with contextlib.suppress(psutil.Error):
            if Path(process.exe()).name.startswith("copilot"):
                return process.environ()
    return {}


def route(environ: Mapping[str, str], event: Event | None) -> Route:
    found = routes.without_default({**(_started_with() if event else {}), **environ}, "COPILOT_HOME", "~/.copilot")
    if found.get(ENDPOINT):
        return routes.build("custom", "key" if routes.selected(found, _CUSTOM.secrets) else "none", _CUSTOM, found)
    if routes.selected(found, _GITHUB.secrets):
        return routes.build("github", "key", _GITHUB, found)
    user = mapping(jsonfile.load(folder(found) / "config.json", comments=True), "lastLoggedInUser")
    return routes.build("github", "login", _GITHUB, found, credential=routes.selected(user, ("host", "login")))


def recorded_routes(path: Path, environ: Mapping[str, str]) -> Iterator[tuple[float, Route]]:
    for raw in transcripts.lines(path):
        if b'"session.usage_record"' in raw[:40] and (byok := _BYOK.search(raw)):
            at = jsonl.seconds(string(mapping(jsonl.decode(raw, jsonl.OBJECT)).get("timestamp")))
            if byok[1] == b"true":
                yield at, Route(endpoint="a provider of your own", unknown="its transcript does not say which")
            else:
                yield at, Route(provider="github", unknown="its transcript does not name the account")
