"""Turn notes, from a Markdown file or another tool, into rows to import."""

import re
import textwrap
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from somtum import projects
from somtum.hookspecs import Project
from somtum.kit.jsonl import identity
from somtum.memory import instruction_files
from somtum.memory.importing import Row
from somtum.memory.validation import MAX_BODY, MAX_NAME, MAX_NAMES, MAX_TITLE, cleaned
from somtum.model import Memory, Note
from somtum.projects import file_paths
from somtum.store import memories
from somtum.text.redaction import redact

_TITLE = MAX_TITLE - 20


def of_markdown(project: Project, exported: list[Row], rest: str) -> list[Row]:
    """Markdown holds less than is stored. So of a memory that is here, it changes only wording that is new."""
    from somtum.kit import markdown

    stored = {memory.id: memory for memory in memories.listed(project.id, deleted=None)}
    result = []
    for row in exported:
        new, old = row.memory, stored.get(row.memory.id)
        if not old and "private" not in row.given:  # An export of 0.1.0 does not say.
            new = replace(new, private=True)
        is_known = not old or any(
            (new.title, new.body) == (each.title, each.body) for each in (old.wording, *old.history)
        )
        edited = Row(replace(new, updated_at=datetime.now(UTC)), frozenset({"title", "body"}))
        result.append(Row(new) if is_known else edited)
    promoted = {
        instruction_files.line(each) for memory in stored.values() for each in (memory.wording, *memory.history)
    }
    rest = instruction_files.without_lines(rest, [*promoted.intersection(instruction_files.block_lines(rest))])
    # Redacted whole, since a private part or a key may span several items.
    return result + rows(project, markdown.notes(redact(rest, project.settings)))


def rows(project: Project, notes: Iterable[Note]) -> list[Row]:
    """They are private, since a note may have been written for one person. Importing one again adds nothing."""
    now, settings, clone = datetime.now(UTC), project.settings, projects.clone_of(project)
    result = []
    for note in notes:
        files = tuple(filter(None, (file_paths.relative(file, project.root) for file in note.files)))
        tags, at = tuple(tag[:MAX_NAME] for tag in note.tags[:MAX_NAMES]), min(note.at or now, now)
        fields: dict[str, Any] = {"kind": note.kind, "files": files, "tags": tags, "private": True, "clone": clone}
        fields |= {"project": project.id, "origin": "imported", "created_at": at, "updated_at": at}
        for number, (title, body) in enumerate(_parts(redact(note.title, settings), redact(note.body, settings))):
            memory = Memory(id=identity(note.key or (title, body), number), title=title, body=body, **fields)
            given = {"title", "body", "created_at", "updated_at"} if note.key else ()
            result.append(Row(cleaned(memory, settings), frozenset(given)))
    return result


def _parts(title: str, body: str) -> list[tuple[str, str]]:
    """A long title moves to the body, and a long body becomes several memories."""
    if not (title := title.strip()):
        title, body = body.strip(), ""
    if len(title) > _TITLE or "\n" in title:
        first = re.split(r"\n|(?<=[.!?])\s", title, maxsplit=1)[0]
        title, body = first if len(first) <= _TITLE else f"{first[:_TITLE]}…", f"{title}\n\n{body}"
    if len(body) <= MAX_BODY:
        return [(title, body)] if title else []
    pieces = textwrap.wrap(body, MAX_BODY, expand_tabs=False, replace_whitespace=False)
    return [(f"{title} (part {number})", piece) for number, piece in enumerate(pieces, 1)]
