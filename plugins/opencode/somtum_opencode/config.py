"""OpenCode's settings, merged from its layers as it does."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from somtum.kit import jsonedit, jsonfile
from somtum.kit.jsonfile import Json
from somtum_opencode.harness import folder

_NAMES = ("opencode.json", "opencode.jsonc")


def load(environ: Mapping[str, str], directory: str | None = None) -> Json:
    """With a `directory`, its project's settings too."""
    above: list[Path] = []
    for place in (Path(directory), *Path(directory).parents) if directory else ():
        above.insert(0, place)
        if (place / ".git").exists():
            break
    extra = [*(place / ".opencode" for place in reversed(above)), Path.home() / ".opencode"]
    extra += [Path(environ["OPENCODE_CONFIG_DIR"])] if environ.get("OPENCODE_CONFIG_DIR") else []
    paths = [folder("XDG_CONFIG_HOME", environ) / name for name in ("config.json", *_NAMES)]
    paths += [Path(environ["OPENCODE_CONFIG"])] if environ.get("OPENCODE_CONFIG") else []
    merged: Json = {}
    for path in (*paths, *(place / name for place in (*above, *extra) for name in _NAMES)):
        merged = jsonfile.merged(merged, _anchored(jsonfile.load(path, comments=True), path.parent))
    return dict(jsonfile.merged(merged, json.loads(jsonedit.plain(environ.get("OPENCODE_CONFIG_CONTENT") or "{}"))))


def _anchored(value: Any, place: Path) -> Any:
    """`{file:NAME}` is relative to the file that says it."""
    if isinstance(value, dict):
        return {key: _anchored(each, place) for key, each in value.items()}
    if isinstance(value, str):
        return re.sub(r"\{file:([^}~][^}]*)\}", lambda found: f"{{file:{place / found[1]}}}", value)
    return value
