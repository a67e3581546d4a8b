"""The editor's form, and keeping what was typed in it until it is saved. A browser cannot: the port changes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from somtum.config import home
from somtum.kit import fence, files
from somtum.kit.jsonl import identity
from somtum.memory import editing, validation
from somtum.model import Memory, SomtumError
from somtum.projects import Project
from somtum.text.redaction import redact

FIELDS = ("title", "body", "kind", "files", "commands", "errors", "tags")
Values = dict[str, str | tuple[str, ...]]


class Draft(Struct, frozen=True):
    shown: Values
    """The memory's values when the editor opened."""
    typed: dict[str, str]

    @property
    def changed(self) -> dict[str, str]:
        return {name: text for name, text in self.typed.items() if text != as_text(self.shown.get(name, ""))}

    @property
    def shown_json(self) -> str:
        return json.dumps(self.shown)


def as_text(value: Any) -> str:
    """As it comes back from a form field that was left alone."""
    return fence.printable(value if isinstance(value, str) else "\n".join(value)).replace("\r\n", "\n")


def of(memory: Memory, changed: Mapping[str, str] | None = None) -> Draft:
    shown = {name: getattr(memory, name) for name in FIELDS}
    return Draft(shown, {name: as_text(value) for name, value in shown.items()} | dict(changed or {}))


def from_form(memory: Memory, form: Mapping[str, str]) -> Draft:
    try:
        shown = of(memory).shown | msgspec.json.decode(form.get("shown", "{}"), type=Values)
    except msgspec.DecodeError:
        raise SomtumError("The form is damaged. Copy your text, and open the editor again.") from None
    return Draft(shown, {name: form.get(name, as_text(shown[name])).replace("\r\n", "\n") for name in FIELDS})


def _path(memory: Memory) -> Path:
    return home.path(editing.DRAFTS, identity(memory.project, memory.id))


def keep(project: Project, memory: Memory, draft: Draft) -> None:
    if memory.purged or not draft.changed:
        return discard(memory)
    typed = {name: redact(text, project.settings) for name, text in draft.typed.items()}
    words = validation.redacted_together(draft.typed["title"], draft.typed["body"], project.settings)
    typed["title"], typed["body"] = words
    home.folder(editing.DRAFTS)
    return files.write_atomically(_path(memory), msgspec.json.encode(Draft(draft.shown, typed)))


def kept(memory: Memory) -> Draft | None:
    try:
        return msgspec.json.decode(_path(memory).read_bytes(), type=Draft)
    except (OSError, ValueError):
        return None


def discard(memory: Memory) -> None:
    _path(memory).unlink(missing_ok=True)
