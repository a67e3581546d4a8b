"""Claude Code's to-dos: `TodoWrite` gives the whole list, and the task tools change one item."""

import re

from somtum import Turn
from somtum.kit import jsonl, todos
from somtum.kit.fields import string

_CREATED = re.compile(r"Task #(\w+) created successfully: (.+)")


def after(turn: Turn, before: todos.Todos) -> todos.Todos:
    if turn.tool == "TaskCreate" and (created := _CREATED.match(turn.text)):  # Only the result has its id.
        return todos.changed(before, created[1], text=created[2], status="pending")
    if turn.tool == "TaskUpdate" and (given := jsonl.decode(turn.text.encode(errors="replace"), jsonl.OBJECT)):
        text, status = string(given.get("subject")), string(given.get("status"))
        return todos.changed(before, str(given.get("taskId")), text=text, status=status)
    return todos.listed(turn, before) if turn.tool == "TodoWrite" else before
