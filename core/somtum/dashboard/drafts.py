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


def _path(memory: Memory, name: str) -> Path:
    """Each editor has a name of its own, so that two tabs do not overwrite each other's text."""
    return home.path(editing.DRAFTS, f"{identity(memory.project, memory.id)}-{name}")


def keep(project: Project, memory: Memory, name: str, draft: Draft) -> None:
    if memory.purged or not draft.changed:
        return discard(memory, name)
    typed = {field: redact(text, project.settings) for field, text in draft.typed.items()}
    words = validation.redacted_together(draft.typed["title"], draft.typed["body"], project.settings)
    typed["title"], typed["body"] = words
    home.folder(editing.DRAFTS)
    return files.write_atomically(_path(memory, name), msgspec.json.encode(Draft(draft.shown, typed)))


def kept(memory: Memory, name: str) -> Draft | None:
    """The fields that were not typed in are as the memory has them now."""
    try:
        old = msgspec.json.decode(_path(memory, name).read_bytes(), type=Draft)
    except (OSError, ValueError):
        return None
    now = of(memory, old.changed)
    return Draft(now.shown | {field: old.shown[field] for field in now.changed}, now.typed) if now.changed else None


def latest(memory: Memory) -> str | None:
    """The name of its newest draft."""
    pattern = _path(memory, "*")
    paths = sorted(pattern.parent.glob(pattern.name), key=lambda path: files.stamp(path) or (), reverse=True)
    return next((name for path in paths if kept(memory, name := path.name.partition("-")[2])), None)


def discard(memory: Memory, name: str) -> None:
    _path(memory, name).unlink(missing_ok=True)
