"""The `somtum` tool. Its description is paid for in every request, so it is short."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from gptme.logmanager import LogManager
from gptme.message import Message
from gptme.tools.base import Parameter, ToolSpec

from .. import program

_INSTRUCTIONS = """\
Memory shared with earlier sessions and other agents. Give an action, then its text:
`recall` with a query lists titles and ids; `get` with ids shows those in full; \
`remember` stores a lasting fact that the code cannot tell (first line: title; the rest: details); \
`history` with a query searches past sessions, with `SESSION turn N` reads one, and alone says where work left off."""
_TURN = re.compile(r"(\S+)\s+turn\s+(\d{1,9})(?:\s+offset\s+(\d{1,9}))?")


def _execute(code: str | None, args: list[str] | None, kwargs: dict[str, str] | None) -> Iterator[Any]:
    given = (kwargs.get("action"), kwargs.get("text")) if kwargs else (" ".join(args or []), code)
    action, text = [*"\n".join(str(part or "") for part in given).split(maxsplit=1), "", ""][:2]
    title, _, body = text.strip().partition("\n")
    turn = _TURN.fullmatch(text.strip())
    arguments = {
        "recall": {"query": text.strip()},
        "get": {"ids": text.replace(",", " ").split()},
        "remember": {"title": title, "body": body.strip()},
        "history": {"session": turn[1], "turn": turn[2], "offset": turn[3]} if turn else {"query": text.strip()},
    }
    if action not in arguments or not (title or action == "history"):
        yield Message("system", "Error: give an action (recall, get, remember or history), and then its text.")
        return
    manager = LogManager.get_current_log()
    command = ("tool", action, "--agent", "gptme", f"--session={manager.logdir.name}")
    yield Message("system", program.run(*command, directory=manager.workspace, stdin=json.dumps(arguments[action])))


def _examples(tool_format: str) -> str:
    from gptme.tools.base import ToolUse

    return str(ToolUse("somtum", ["recall"], "how we deploy").to_output(tool_format))


tool = ToolSpec(
    name="somtum",
    desc="Recall and store lasting memories of this project",
    instructions=_INSTRUCTIONS,
    examples=_examples,
    block_types=["somtum"],
    execute=_execute,
    parameters=[
        Parameter("action", "string", "recall, get, remember or history", required=True),
        Parameter("text", "string", "The query, the ids or the fact"),
    ],
)
