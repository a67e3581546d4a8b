"""List memories, and look one up with its history."""

from collections.abc import Iterable, Iterator
from itertools import count, islice

from msgspec import Struct

from somtum.hookspecs import Project
from somtum.memory import linked, write
from somtum.memory.visibility import View, Visibility
from somtum.model import Memory
from somtum.store import ledger, memories

_PAGE = 500


class Listed(Struct, frozen=True):
    memory: Memory
    short_id: str
    visibility: Visibility


class Detail(Struct, frozen=True):
    listed: Listed
    chain: list[Listed]
    """What it replaced, itself, and what replaced it, oldest first. Empty if there is no chain."""
    uses: int
    """How often it was added to a context."""


def _listed(view: View, memory: Memory) -> Listed:
    return Listed(memory, view.short_id(memory.id), view.visibility(memory))


def _newest_first(project: Project, kind: str | None, deleted: bool | None, paged: bool) -> Iterator[Memory]:
    for offset in count(0, _PAGE):
        page = memories.listed(project.id, kind=kind, deleted=deleted, limit=_PAGE if paged else None, offset=offset)
        yield from page
        if not paged or len(page) < _PAGE:
            return


def listing(
    project: Project,
    *,
    kind: str | None = None,
    everything: bool = False,
    forgotten: bool = False,
    pinned: bool = False,
    file: str | None = None,
    among: Iterable[Memory] | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[Listed]:
    """Newest first, or in the order of `among`. By default those that a search would find; purged ones never."""
    deleted = forgotten or (None if everything else False)
    tied = memories.for_files(project.id, [file], deleted=deleted) if file else []
    if among is None and (file or (pinned and deleted is False)):
        chosen = tied if file else memories.pinned(project.id)
        among = sorted(chosen, key=lambda memory: memory.created_at, reverse=True)
    elif among is None:
        among = _newest_first(project, kind, deleted, paged=limit is not None)
    view, of_file = View(project), {memory.id for memory in tied}
    judged = (
        (memory, view.visibility(memory))
        for memory in among
        if not memory.purged and deleted in (None, bool(memory.deleted_at)) and kind in (None, memory.kind)
        if (memory.pinned or not pinned) and (memory.id in of_file or not file)
    )
    wanted = (each for each in judged if everything or forgotten or each[1].findable)
    page = islice(wanted, offset, None if limit is None else offset + limit)
    return [Listed(memory, view.short_id(memory.id), visibility) for memory, visibility in page]


def detail(project: Project, id: str) -> Detail:
    if note := linked.find(project, id, None):
        return Detail(Listed(note[0], memories.short_id(project.id, note[0].id), note[1]), [], 0)
    view, memory = View(project), write.find(project, id)
    chain, pending = {memory.id: memory}, [memory]
    while pending:
        link = pending.pop()
        later = (memories.get(project.id, id) for id in link.successors)
        for other in (*memories.predecessors(project.id, link.id), *later):
            if other and other.id not in chain:
                chain[other.id] = other
                pending.append(other)
    links = sorted(chain.values(), key=lambda link: link.created_at) if len(chain) > 1 else []
    uses = ledger.uses(memory.project).get(memory.id, 0)
    return Detail(_listed(view, memory), [_listed(view, link) for link in links], uses)
