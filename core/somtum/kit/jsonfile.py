"""Edit an agent's JSON settings, and the `hooks` table in them."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from somtum.kit import files, jsonedit
from somtum.model import SomtumError

Json = dict[str, Any]
IsOurs = Callable[[Json], bool]


def load(path: Path, *, comments: bool = False) -> Json:
    """The file's object, or an empty one. A file that does not parse is named, and must be left alone.

    Allow `comments`, and with them trailing commas, if the agent does.
    """
    text = files.read_text(path) if path.exists() else ""
    text = jsonedit.plain(text) if comments else text
    try:
        document = json.loads(text if text.strip() else "{}")
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}: {error.msg}"
    else:
        if isinstance(document, dict):
            return document
        problem = "it holds no object"
    raise SomtumError(f"{path} is not valid ({problem}), so it was left alone. Fix it and try again.")


def dumps(path: Path, document: Json) -> bytes:
    """The file's new content. Only what differs is changed."""
    old = path.read_bytes().decode() if path.exists() else ""
    text = jsonedit.changed(old if "{" in jsonedit.plain(old) else f"{old}{{}}\n", document)
    return text.encode(errors="backslashreplace")


def merged(below: Any, above: Any) -> Any:
    """One layer of settings over another."""
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: merged(below.get(key), value) for key, value in above.items()}
    return above


def table(path: Path, document: Json, key: str) -> Json:
    if isinstance(found := document.get(key, {}), dict):
        return found
    raise SomtumError(f'"{key}" in {path} is not a table, so the file was left alone. Fix it.')


def _hooks(path: Path, document: Json) -> dict[str, list[Json]]:
    hooks = document.get("hooks", {})
    try:
        for groups in hooks.values():
            for group in [] + groups:  # noqa: RUF005 - raises unless it is a list
                for handler in [] + group.get("hooks", []):  # noqa: RUF005
                    handler.get("type")
    except (AttributeError, TypeError):
        raise SomtumError(f'"hooks" in {path} has an unknown shape, so it was left alone. Fix it.') from None
    return dict(hooks)


def handlers(path: Path, ours: IsOurs) -> list[Json]:
    """Each of our hook handlers in the file."""
    groups = (group for groups in _hooks(path, load(path)).values() for group in groups)
    return [handler for group in groups for handler in group.get("hooks", []) if ours(handler)]


def with_hooks(path: Path, document: Json, wanted: Mapping[str, list[Json]], ours: IsOurs) -> Json:
    """The document with `wanted` as our only hook groups; with none, it has no hook of ours.

    Ours stay where they were, and new ones go last: an agent may tie its trust in a hook to its position.
    """
    before = _hooks(path, document)
    hooks: dict[str, list[Json]] = {}
    for event in {**before, **wanted}:
        pending = list(wanted.get(event, []))
        groups: list[Json] = []
        for group in before.get(event, []):
            theirs = [handler for handler in group.get("hooks", []) if not ours(handler)]
            if theirs == group.get("hooks", []):
                groups.append(group)
            elif theirs:
                groups.append({**group, "hooks": theirs})
            elif pending:
                groups.append(pending.pop(0))
        if groups + pending or before.get(event) == []:
            hooks[event] = groups + pending
    return document | {"hooks": hooks} if hooks or before else document
