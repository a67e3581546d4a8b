"""An agent's open to-dos, from the calls to its to-do tool."""

from collections.abc import Mapping

from somtum.kit import jsonl
from somtum.kit.fields import string
from somtum.model import Turn

Todos = Mapping[str, str]
"""The text of each open item, by its id."""

_CLOSED = ("completed", "done", "cancelled", "canceled", "deleted", "removed")
_STARTED = " (in progress)"
_TEXT_KEYS = ("content", "step", "subject", "title", "description", "text")


def changed(before: Todos, id: str, *, text: str = "", status: str = "") -> Todos:
    """With one item added, reworded or moved on."""
    old = before.get(id, "")
    if status in _CLOSED or not (text or old):
        return {other: each for other, each in before.items() if other != id}
    started = status == "in_progress" if status else old.endswith(_STARTED)
    return {**before, id: (text or old.removesuffix(_STARTED)) + _STARTED * started}


def rows(todos: Todos) -> list[tuple[str, str, str]]:
    """The id, text and status of each."""
    return [
        (id, text.removesuffix(_STARTED), "in_progress" if text.endswith(_STARTED) else "pending")
        for id, text in todos.items()
    ]


def listed(turn: Turn, before: Todos) -> Todos:
    """For the usual tool, whose arguments hold the whole list: objects with a text and a `status`."""
    arguments = jsonl.decode(turn.text.encode(errors="replace"), jsonl.OBJECT) if turn.kind == "call" else None
    for items in (arguments or {}).values():
        if isinstance(items, list) and all(isinstance(item, dict) and "status" in item for item in items):
            after: Todos = {}
            for number, item in enumerate(items):
                text = next(filter(None, (string(item.get(key)) for key in _TEXT_KEYS)), "")
                after = changed(after, str(number), text=text, status=string(item["status"]))
            return after
    return before
