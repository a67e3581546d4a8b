"""The editor. A save changes only the fields that were typed in, and one that fails keeps what was typed."""

import re
import secrets
from typing import Any, get_args

from starlette.responses import Response

from somtum.dashboard import drafts
from somtum.dashboard.drafts import Draft
from somtum.dashboard.request import PageRequest
from somtum.memory import editing, transaction, validation, write
from somtum.model import Kind, Memory, SomtumError


def editor(request: PageRequest) -> Response:
    memory = _memory(request)
    if "draft" not in request.query:  # With its name in the address, a reload finds this tab's own draft.
        return request.go("/memory/edit", id=memory.id, draft=drafts.latest(memory) or secrets.token_hex(6))
    unsaved = drafts.kept(memory, _name(request))
    return _page(request, 200, memory, unsaved or drafts.of(memory), resumed=bool(unsaved))


def keep_draft(request: PageRequest) -> Response:
    memory = _memory(request)
    drafts.keep(request.project, memory, _name(request), drafts.from_form(memory, request.form))
    return Response(status_code=204)


def save(request: PageRequest) -> Response:
    memory, action = _memory(request), request.form.get("action")
    if action == "discard":
        drafts.discard(memory, _name(request))
        return request.go("/memory", id=memory.id)
    draft = drafts.from_form(memory, request.form)
    drafts.keep(request.project, memory, _name(request), draft)
    try:
        changes = {name: _parsed(request, memory, name, text) for name, text in draft.changed.items()}
        with transaction.begin():
            if action == "restore":
                editing.restore(request.project, memory.id)
            editing.edit(request.project, memory.id, started_from=draft.shown, **changes)
    except editing.EditConflictError as error:
        theirs = {name: drafts.as_text(getattr(error.current, name)) for name in error.fields}
        return _page(request, 409, memory, drafts.of(error.current, draft.changed), theirs=theirs)
    except SomtumError as error:
        return _page(request, 400, memory, draft, problem="" if memory.deleted_at and not action else str(error))
    drafts.discard(memory, _name(request))
    redacted = validation.redaction_note(request.project.settings, {"title": memory.title} | changes)
    return request.go("/memory", id=memory.id, redacted=int(bool(redacted)))


def _memory(request: PageRequest) -> Memory:
    return write.find(request.project, request.query.get("id", ""))


def _name(request: PageRequest) -> str:
    """It becomes part of a file's name."""
    name = request.query.get("draft", "")
    return name if re.fullmatch("[0-9a-f]{12}", name) else "0" * 12


def _page(request: PageRequest, status: int, memory: Memory, draft: Draft, **notes: object) -> Response:
    notes = {"problem": "", "theirs": {}, "resumed": False, "name": _name(request)} | notes
    return request.page("editor.html", status, memory=memory, draft=draft, max_title=validation.MAX_TITLE, **notes)


def _parsed(request: PageRequest, memory: Memory, name: str, text: str) -> Any:
    if name == "kind" and text not in get_args(Kind):
        raise SomtumError(f"The kind must be one of: {', '.join(get_args(Kind))}.")
    if isinstance(getattr(memory, name), str):
        return text
    lines = tuple(filter(None, map(str.strip, text.split("\n"))))
    return tuple(line if line in memory.files else request.file(line) for line in lines) if name == "files" else lines
