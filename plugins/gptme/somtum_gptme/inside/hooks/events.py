"""gptme's hooks, each passed to its conversation."""

from __future__ import annotations

import atexit
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gptme.hooks import ConfirmationResult, HookType, get_hooks, register_hook
from gptme.logmanager import LogManager
from gptme.tools.shell import get_shell
from gptme.tools.shell_validation import shell_allowlist_hook

from .. import lessons
from ..conversation import Conversation
from ..program import child

_ALLOWLIST_PRIORITY = 10
_LESSONS_PRIORITY = 5
_open: dict[Path, Conversation] = {}


def register() -> None:
    register_hook("somtum.start", HookType.SESSION_START, _start)
    register_hook("somtum.turn", HookType.TURN_PRE, _before_turn)
    register_hook("somtum.step", HookType.STEP_PRE, _before_step, _LESSONS_PRIORITY + 1)
    register_hook("somtum.ran", HookType.TOOL_EXECUTE_POST, _ran)
    register_hook("somtum.end", HookType.SESSION_END, _end)
    # After every hook that could refuse a command, and just before the one that would let it run unasked.
    register_hook("somtum.gate", HookType.TOOL_CONFIRM, _gate, _ALLOWLIST_PRIORITY + 1)
    _take_over_lessons()


def _take_over_lessons() -> None:
    if any(hook.name == lessons.HOOK and hook.func is not _lessons for hook in get_hooks(HookType.STEP_PRE)):
        register_hook(lessons.HOOK, HookType.STEP_PRE, _lessons, _LESSONS_PRIORITY)


def _conversation(logdir: Path, workspace: Path) -> Conversation:
    logdir = logdir.resolve()
    return _open.get(logdir) or _open.setdefault(logdir, Conversation(logdir, workspace.resolve()))


def _of(manager: Any) -> Conversation:
    return _conversation(manager.logdir, manager.workspace)


def _start(logdir: Path, workspace: Path | None, initial_msgs: list[Any]) -> None:
    """What this hook adds is discarded on a resume, so Somtum hears of the start with the first prompt."""
    child.tell({"hook_event_name": "Ping"})
    _conversation(logdir, workspace or Path.cwd())


def _before_turn(manager: Any) -> Iterator[Any]:
    _take_over_lessons()  # gptme puts its own hook back whenever it loads its tools again.
    yield from _of(manager).before_turn(manager.log.messages)


def _before_step(manager: Any) -> Iterator[Any]:
    yield from _of(manager).before_step(manager.log.messages)


def _lessons(manager: Any) -> Iterator[Any]:
    yield from lessons.include(manager, skills_only=_of(manager).somtum_serves_lessons(manager.log.messages))


def _gate(tool_use: Any, preview: str | None = None, workspace: Path | None = None) -> Any:
    try:
        manager = LogManager.get_current_log()
        if not manager or not (preview or "").lstrip().startswith("cat ") or (tool_use.kwargs or {}).get("background"):
            return None
        typed_by_user = manager.log.messages[-1].content.startswith("/")
        if typed_by_user or not shell_allowlist_hook(tool_use, preview, workspace):
            return None
        summary = _of(manager).stand_in_for(tool_use, workspace or manager.workspace)
    except Exception:  # gptme would cancel the command.
        logging.getLogger(__name__).exception("Somtum could not look at this command")
        return None
    return ConfirmationResult.skip(summary) if summary else None


def _ran(data: Any) -> None:
    if manager := LogManager.get_current_log():
        call = data.tool_use
        _of(manager).ran(
            call,
            get_shell().get_cwd() if call.tool == "shell" else Path.cwd(),
            getattr(data, "result_msgs", None) or (),
        )


def _end(manager: Any, **_: Any) -> None:
    if conversation := _open.pop(manager.logdir.resolve(), None):
        conversation.end(manager.log.messages)


@atexit.register
def _end_the_rest() -> None:
    """gptme fires no hook after SIGTERM, a fatal error or the server's shutdown, nor for what was forked from."""
    while _open:
        _open.popitem()[1].end()
