"""Editing an agent's JSON settings, and the `hooks` table that Claude Code and Codex share."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from somtum.kit import files
from somtum.model import SomtumError

Json = dict[str, Any]
IsOurs = Callable[[Json], bool]


def load(path: Path) -> Json:
    """The file's object, or an empty one. A file that does not parse is named, and must be left alone."""
    text = files.read_text(path) if path.exists() else ""
    try:
        document = json.loads(text if text.strip() else "{}")
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}: {error.msg}"
    else:
        if isinstance(document, dict):
            return document
        problem = "it holds no object"
    raise SomtumError(f"{path} is not valid ({problem}), so it was left alone. Mend it and try again.")


def save(path: Path, document: Json) -> None:
    """Write only if something changed, with the indentation and line ends that the file had."""
    if document == load(path):
        return
    old = path.read_bytes().decode("utf-8-sig") if path.exists() else "\n"
    second_line = old.partition("\n")[2]
    indent = second_line[: len(second_line) - len(second_line.lstrip(" \t"))] or "  "
    text = json.dumps(document, indent=indent, ensure_ascii=False) + ("\n" if old.endswith("\n") else "")
    text = text.replace("\n", "\r\n") if "\r\n" in old else text
    files.write_atomically(path, text.encode(errors="backslashreplace"))


def _table(path: Path, document: Json) -> dict[str, list[Json]]:
    table = document.get("hooks", {})
    try:
        for groups in table.values():
            for group in [] + groups:  # noqa: RUF005 - raises unless it is a list
                for handler in [] + group.get("hooks", []):  # noqa: RUF005
                    handler.get("type")
    except (AttributeError, TypeError):
        raise SomtumError(f'"hooks" in {path} has an unknown shape, so it was left alone. Mend it.') from None
    return dict(table)


def handlers(path: Path, ours: IsOurs) -> Iterator[tuple[str, Json]]:
    """Each of our handlers in the file, with its event."""
    for event, groups in _table(path, load(path)).items():
        yield from ((event, each) for group in groups for each in group.get("hooks", []) if ours(each))


def with_hooks(path: Path, document: Json, wanted: Mapping[str, list[Json]], ours: IsOurs) -> Json:
    """The document with `wanted` as our only hook groups; with none, it has no hook of ours.

    Ours stay where they were, and new ones go last: Codex ties its trust in a hook to its position.
    """
    before = _table(path, document)
    table: dict[str, list[Json]] = {}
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
            table[event] = groups + pending
    if table or not before:
        return {**document, "hooks": table} if table else document
    return {key: value for key, value in document.items() if key != "hooks"}
