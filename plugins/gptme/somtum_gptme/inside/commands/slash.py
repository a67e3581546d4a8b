"""The `/somtum` command. It prints for the user alone, so it costs no tokens."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import Any

from gptme.commands import register_command

from .. import program

_COMMANDS = {
    "search": "QUERY    Find memories",
    "explain": "PROMPT   Show what a prompt would get, and why",
    "brief": "         Show what a new conversation starts with",
    "remember": "TITLE    Store a memory",
    "list": "         List memories",
    "show": "ID       Show a memory",
    "edit": "ID --pin Pin or change a memory",
    "forget": "ID       Stop using a memory",
    "restore": "ID       Bring one back",
    "tokens": "         Show where this conversation's tokens went",
    "sessions": "         Show what was added to this conversation",
    "stats": "         Show what Somtum itself cost and saved",
    "usage": "         Show all agents' token use",
    "lessons": "list     List, match or check lessons",
    "doctor": "         Check everything",
}
_TAKE_A_SENTENCE = ("search", "explain", "remember")


def register() -> None:
    register_command("somtum", _somtum, completer=_complete)


def _somtum(context: Any) -> Iterator[Any]:
    manager = context.manager
    manager.undo(1, quiet=True)  # The command itself is not for the model.
    name, rest = [*context.full_args.split(maxsplit=1), "", ""][:2]
    if name in _COMMANDS:
        print(program.run(name, *_arguments(name, rest.strip(), manager), directory=manager.workspace))
    else:
        print("\n".join(f"/somtum {name:9}{summary}" for name, summary in _COMMANDS.items()))
    yield from ()


def _arguments(name: str, rest: str, manager: Any) -> list[str]:
    if name in _TAKE_A_SENTENCE and not rest.startswith(('"', "-")):
        return [rest] if rest else []
    try:
        words = shlex.split(rest)
    except ValueError:
        words = [rest]
    this_one = {"tokens": [str(manager.logdir / "conversation.jsonl")], "sessions": [manager.logdir.name]}
    return this_one.get(name, []) + words if all(word.startswith("-") for word in words) else words


def _complete(partial: str, earlier: list[str]) -> list[tuple[str, str]]:
    return [(name, summary[9:]) for name, summary in _COMMANDS.items() if not earlier and name.startswith(partial)]
