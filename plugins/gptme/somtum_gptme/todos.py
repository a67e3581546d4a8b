"""gptme's to-dos, from the lines with which its `todo` tool confirms each change."""

import re

from somtum import Turn
from somtum.kit import todos

_CHANGE = re.compile(
    r"^(?:(?:Added|Updated) todo (?P<id>\d+)(?: state to: (?P<status>\w+)|(?: text to)?: (?P<text>.+))"
    r"|Removed todo (?P<removed>\d+):|Cleared \d+ todos)",
    re.MULTILINE,
)


def after(turn: Turn, before: todos.Todos) -> todos.Todos:
    for change in _CHANGE.finditer(turn.text) if turn.kind == "result" else ():
        if id := change["id"] or change["removed"]:
            status = "removed" if change["removed"] else change["status"] or ""
            before = todos.changed(before, id, text=change["text"] or "", status=status)
        else:
            before = {}
    return before
