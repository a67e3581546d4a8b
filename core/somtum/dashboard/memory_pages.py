"""Finding memories, looking at one, and changing it."""

from typing import Any, get_args

from starlette.responses import Response

from somtum.dashboard.request import PAGE, PageRequest
from somtum.memory import editing, finding, lookup, searching, validation, write
from somtum.memory.lookup import Listed
from somtum.model import Kind, Memory, SomtumError
from somtum.projects import file_paths
from somtum.reports import explain as explanation
from somtum.store import memories as stored

_KINDS = get_args(Kind)
_VIEWS = {"": "In use", "pinned": "Pinned", "forgotten": "Forgotten", "everything": "All"}
_FILES_SHOWN = 200
_SEARCHED = 200


def memories(request: PageRequest) -> Response:
    request.everywhere = False
    query, view = request.query.get("q", "").strip(), request.query.get("view", "")
    kind, file = request.query.get("kind") or None, request.query.get("file") or None
    end = request.offset + PAGE
    listed = lookup.listing(
        request.project,
        kind=kind,
        file=file,
        among=finding.holding(request.project, query, []) if query else None,
        pinned=view == "pinned",
        forgotten=view == "forgotten",
        everything=view == "everything",
        limit=end + 1,
    )
    notes: list[str] = []
    if query and view != "forgotten":
        results = searching.search(request.project, query, k=_SEARCHED, local=True)
        ranked = [
            Listed(match.memory, match.memory.id[: stored.SHORT_ID], match.visibility)
            for match in results.matches
            if kind in (None, match.memory.kind) and file in (None, *match.memory.files)
            if match.memory.pinned or view != "pinned"
        ]
        # A search finds no half-typed word, so those that hold the very letters follow.
        listed, notes = list({each.memory.id: each for each in (*ranked, *listed)}.values()), results.notes
    found = {"listed": listed[request.offset : end], "more": len(listed) > end, "notes": notes, "view": view}
    found["narrowed"] = bool(query or view or kind or file)
    if request.live:
        return request.page("results.html", 200, **found)
    files = sorted(stored.files(request.project.id).items(), key=lambda each: (-each[1], each[0]))
    return request.page("memories.html", 200, **found, kinds=_KINDS, views=_VIEWS, files=files[:_FILES_SHOWN])


def memory(request: PageRequest, problem: str = "") -> Response:
    request.everywhere = False
    detail = lookup.detail(request.project, request.query.get("id", ""))
    return request.page(
        "memory.html",
        400 if problem else 200,
        detail=detail,
        kinds=_KINDS,
        max_title=validation.MAX_TITLE,
        problem=problem,
        editing=bool(problem or request.query.get("edit")),
        draft=request.form if problem else _as_form(detail.listed.memory),
    )


def _as_form(memory: Memory) -> dict[str, str]:
    names = {"files": "\n".join(memory.files), "tags": "\n".join(memory.tags)}
    return {"title": memory.title, "body": memory.body, "kind": memory.kind} | names


def edit(request: PageRequest) -> Response:
    old = write.find(request.project, request.query.get("id", ""))
    form = request.form = {
        name: request.form.get(name, value).replace("\r\n", "\n") for name, value in _as_form(old).items()
    }
    try:
        if form["kind"] not in _KINDS:
            raise SomtumError(f"The kind must be one of: {', '.join(_KINDS)}.")
        files = tuple(name if name in old.files else _file(request, name) for name in _lines(form["files"]))
        fields: dict[str, Any] = {**form, "files": files, "tags": _lines(form["tags"])}
        editing.edit(request.project, old.id, **fields)
    except SomtumError as error:
        return memory(request, str(error))  # With what was typed, so that nothing is lost.
    if validation.redaction_note(request.project.settings, fields):
        return request.go("/memory", id=old.id, redacted="1")
    return request.go("/memory", id=old.id)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split("\n"))))


def _file(request: PageRequest, path: str) -> str:
    if name := file_paths.relative(path, request.project.root):
        return name
    raise SomtumError(f"{path} is not inside this project. Name one of its files.")


def change(request: PageRequest) -> Response:
    chosen = write.find(request.project, request.query.get("id", ""))
    match action := request.form.get("action"):
        case "pin" | "unpin":
            editing.edit(request.project, chosen.id, pinned=action == "pin")
        case "forget":
            editing.forget(request.project, [chosen])
        case "restore":
            editing.restore(request.project, chosen.id)
        case "undo_replacement":
            editing.undo_replacement(request.project, chosen.id)
        case "free_from_branch":
            editing.free_from_branch(request.project, chosen.id)
        case _:
            raise SomtumError("A memory can be pinned, unpinned, forgotten or restored.")
    return request.go("/memory", id=chosen.id)


def explain(request: PageRequest) -> Response:
    prompt = request.form.get("prompt", "").strip()
    return request.page(
        "explanation.html", explanation=explanation.explain(request.project, prompt) if prompt else None
    )
