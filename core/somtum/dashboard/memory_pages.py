"""Finding memories, looking at one, and the buttons on its page."""

from collections.abc import Iterable
from itertools import chain

from starlette.responses import Response

from somtum.dashboard import drafts
from somtum.dashboard.request import PAGE, PageRequest
from somtum.features.capture import reasons
from somtum.features.history import lookup as history
from somtum.kit.jsonl import identity
from somtum.memory import editing, finding, literal, lookup, promotion, reviewing, searching, write
from somtum.memory.lookup import Listed
from somtum.memory.visibility import View
from somtum.model import Memory, SomtumError
from somtum.reports import explain
from somtum.store import memories as stored

_VIEWS = {"": "In use", "pinned": "Pinned", "forgotten": "Forgotten", "everything": "All"}
_FILES_SHOWN = 200
_RELATED = 10


def memories(request: PageRequest) -> Response:
    project, query, view = request.project, request.query.get("q", "").strip(), request.choice("view", _VIEWS)
    kind, file = request.query.get("kind") or None, request.query.get("file") or None
    results = finding.related(project, query) if query else searching.Results([], [])
    wanted = {"pinned": view == "pinned", "forgotten": view == "forgotten", "everything": view == "everything"}

    def listing(among: Iterable[Memory] | None, limit: int, offset: int = 0) -> list[Listed]:
        return lookup.listing(project, kind=kind, file=file, among=among, limit=limit, offset=offset, **wanted)

    typed = literal.Query(query)
    listed = listing(finding.holding(project, query, results.matches) if query else None, PAGE + 1, request.offset)
    loose = (each.memory for each in results.matches if not each.visibility.linked_from)
    related = [] if listed[PAGE:] else listing((each for each in loose if not typed.is_in(each)), _RELATED)
    linked = [
        Listed(each.memory, "", each.visibility)
        for each in results.matches
        if each.visibility.linked_from and not (listed[PAGE:] or file or view) and kind in (None, each.memory.kind)
    ]
    counts = stored.files(project.id, kind=kind, deleted=None if view == "everything" else view == "forgotten")
    files = sorted(counts.items(), key=lambda each: (each[0] != file, -each[1], each[0]))
    return request.page(
        "memories.html",
        listed=listed[:PAGE],
        related=related,
        linked=linked[:_RELATED],
        more=len(listed) > PAGE,
        typed=typed,
        notes=results.notes,
        left_out=explain.pins_that_do_not_fit(project, (each.memory for each in chain(listed, related))),
        view=view,
        views=_VIEWS,
        narrowed=bool(query or view or kind or file or request.offset),
        files=files if request.query.get("files") else files[:_FILES_SHOWN],
        file_count=len(files),
        any_stored=bool(stored.listed(project.id, deleted=None, limit=1)),
        backfill=reasons.backfill_all(project.settings),
    )


def memory(request: PageRequest) -> Response:
    if request.query.get("edit"):
        return request.go("/memory/edit", id=request.query.get("id"))
    project = request.project
    detail = lookup.detail(project, request.query.get("id", ""))
    memory = detail.listed.memory
    return request.page(
        "memory.html",
        detail=detail,
        left_out=explain.pins_that_do_not_fit(project, [memory]),
        removals=promotion.removals(project, None if memory.purged else promotion.lines_of(memory)),
        conflicts=reviewing.open_conflicts(View(project), memory),
        source=history.source_of(memory),
        has_draft=drafts.latest(memory) is not None,
        stamp=_stamp(memory),
    )


def change(request: PageRequest) -> Response:
    """A button does nothing if the memory is no longer as its page showed it."""
    project = request.project
    chosen = write.find(project, request.query.get("id", ""))
    if request.form.get("stamp") not in (None, _stamp(chosen)):
        return request.go("/memory", id=chosen.id, outdated=1)
    match action := request.form.get("action"):
        case "pin" | "unpin":
            editing.edit(project, chosen.id, pinned=action == "pin")
        case "forget":
            editing.forget(project, [chosen])
        case "restore":
            editing.restore(project, chosen.id)
        case "undo_replacement":
            editing.undo_replacement(project, chosen.id)
        case "free_from_branch":
            editing.free_from_branch(project, chosen.id)
        case "still_true":
            reviewing.still_true(project, [chosen.id])
        case _:
            raise SomtumError("A memory can be pinned, unpinned, forgotten or restored.")
    return request.go("/memory", id=chosen.id)


def _stamp(memory: Memory) -> str:
    return identity(memory.wording.at, bool(memory.deleted_at), memory.successors, memory.branch)


def remove_promoted(request: PageRequest) -> Response:
    """Only the lines that the page showed, and that are still outdated."""
    for proposal in promotion.removals(request.project, request.form.getlist("line")):
        promotion.apply(proposal)
    return request.go("/memory" if request.query.get("id") else "/review", id=request.query.get("id"))
