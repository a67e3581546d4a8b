"""`/somtum`, typed inside an agent: why memories were added, and pinning or forgetting one."""

from collections.abc import Callable

from somtum.hookspecs import Project
from somtum.memory import editing, linked, write
from somtum.memory.visibility import View
from somtum.model import Memory, SomtumError, UserCommand
from somtum.store import ledger

_USAGE = "Use: /somtum why, or /somtum pin|unpin|forget|restore ID"
_CHANGES: dict[str, tuple[str, Callable[[Project, Memory], object]]] = {
    "pin": ("Pinned", lambda project, memory: editing.edit(project, memory.id, pinned=True)),
    "unpin": ("Unpinned", lambda project, memory: editing.edit(project, memory.id, pinned=False)),
    "forget": ("Forgot", lambda project, memory: editing.forget(project, [memory])),
    "restore": ("Restored", lambda project, memory: editing.restore(project, memory.id)),
}


def answer(event: UserCommand, project: Project) -> list[str]:
    name, *ids = event.arguments.replace(",", " ").split() or ["why"]
    if name.lower() == "why":
        return _why(event, View(project), tuple(ids))
    if name.lower() not in _CHANGES or not ids:
        return [_USAGE]
    (done, change), lines = _CHANGES[name.lower()], []
    try:
        for memory in [write.find(project, id) for id in ids]:
            change(project, memory)
            lines.append(f"{done} {View(project).short_id(memory.id)}  {memory.title}")
    except SomtumError as error:
        lines.append(str(error))
    return lines


def _why(event: UserCommand, view: View, ids: tuple[str, ...]) -> list[str]:
    """What the context holds, in the order in which it came."""
    latest = {
        item.key: item for item in ledger.in_context(event) if not item.dropped and item.key.startswith(ids or "")
    }
    lines = []
    for item in latest.values():
        memory = linked.anywhere(view.project, item.key, event.agent)
        name = f"{view.short_id(memory.id)}  {memory.title}" if memory else item.label or item.key[:8]
        lines.append(f"{name} ({item.reason or item.section})")
    if not lines:
        return [f"Somtum has added {'no such memory' if ids else 'nothing'} to this context.", _USAGE]
    return ["Somtum added these to this context:", *lines, _USAGE]
