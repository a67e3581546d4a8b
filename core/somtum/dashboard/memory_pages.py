"""Finding memories, looking at one, and changing it."""

from typing import get_args

from starlette.responses import Response

from somtum.dashboard.visits import PAGE, Visit
from somtum.memory import browsing, cleaning, editing, keeping, ties
from somtum.memory.browsing import Listed
from somtum.model import Kind, Memory, SomtumError
from somtum.recall import explaining, searching
from somtum.store import memories as stored

_KINDS = get_args(Kind)
_VIEWS = {"": "In use", "pinned": "Pinned", "forgotten": "Forgotten", "everything": "All"}
_FILES_SHOWN = 200
_SEARCHED = 200


def memories(visit: Visit) -> Response:
    visit.everywhere = False
    query, view = visit.query.get("q", "").strip(), visit.query.get("view", "")
    kind, file = visit.query.get("kind") or None, visit.query.get("file") or None
    end = visit.offset + PAGE
    listed = browsing.listing(
        visit.project,
        kind=kind,
        file=file,
        containing=query or None,
        pinned=view == "pinned",
        forgotten=view == "forgotten",
        everything=view == "everything",
        limit=end + 1,
    )
    notes: list[str] = []
    if query and view != "forgotten":
        results = searching.search(visit.project, query, k=_SEARCHED, local=True)
        ranked = [
            Listed(match.memory, match.memory.id[: stored.SHORT_ID], match.standing)
            for match in results.matches
            if kind in (None, match.memory.kind) and file in (None, *match.memory.files)
            if match.memory.pinned or view != "pinned"
        ]
        # A search finds no half-typed word, so those that hold the very letters follow.
        listed, notes = list({each.memory.id: each for each in (*ranked, *listed)}.values()), results.notes
    found = {"listed": listed[visit.offset : end], "more": len(listed) > end, "notes": notes, "view": view}
    found["narrowed"] = bool(query or view or kind or file)
    if visit.live:
        return visit.page("results.html", 200, **found)
    files = sorted(stored.files(visit.project.id).items(), key=lambda each: (-each[1], each[0]))
    return visit.page("memories.html", 200, **found, kinds=_KINDS, views=_VIEWS, files=files[:_FILES_SHOWN])


def memory(visit: Visit, problem: str = "") -> Response:
    visit.everywhere = False
    detail = browsing.detail(visit.project, visit.query.get("id", ""))
    return visit.page(
        "memory.html",
        400 if problem else 200,
        detail=detail,
        kinds=_KINDS,
        max_title=cleaning.MAX_TITLE,
        problem=problem,
        editing=bool(problem or visit.query.get("edit")),
        draft=visit.form if problem else _as_form(detail.listed.memory),
    )


def _as_form(memory: Memory) -> dict[str, str]:
    names = {"files": "\n".join(memory.files), "tags": "\n".join(memory.tags)}
    return {"title": memory.title, "body": memory.body, "kind": memory.kind} | names


def edit(visit: Visit) -> Response:
    old = keeping.find(visit.project, visit.query.get("id", ""))
    form = visit.form = {
        name: visit.form.get(name, value).replace("\r\n", "\n") for name, value in _as_form(old).items()
    }
    try:
        if form["kind"] not in _KINDS:
            raise SomtumError(f"The kind must be one of: {', '.join(_KINDS)}.")
        files = tuple(name if name in old.files else _file(visit, name) for name in _lines(form["files"]))
        editing.edit(
            visit.project,
            old.id,
            title=form["title"],
            body=form["body"],
            kind=form["kind"],
            files=files,
            tags=_lines(form["tags"]),
        )
    except SomtumError as error:
        return memory(visit, str(error))  # With what was typed, so that nothing is lost.
    return visit.go("/memory", id=old.id)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split("\n"))))


def _file(visit: Visit, path: str) -> str:
    if name := ties.relative(path, visit.project.root):
        return name
    raise SomtumError(f"{path} is not inside this project. Name one of its files.")


def change(visit: Visit) -> Response:
    chosen = keeping.find(visit.project, visit.query.get("id", ""))
    match action := visit.form.get("action"):
        case "pin" | "unpin":
            editing.edit(visit.project, chosen.id, pinned=action == "pin")
        case "forget":
            editing.forget([chosen])
        case "restore":
            editing.restore(visit.project, chosen.id)
        case _:
            raise SomtumError("A memory can be pinned, unpinned, forgotten or restored.")
    return visit.go("/memory", id=chosen.id)


def explain(visit: Visit) -> Response:
    prompt = visit.form.get("prompt", "").strip()
    return visit.page("explanation.html", explanation=explaining.explain(visit.project, prompt) if prompt else None)
