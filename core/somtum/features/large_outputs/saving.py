"""Saving an output where the agent may read it, and metering what it then reads."""

import contextlib
import shutil
import time
from pathlib import Path

from somtum.config import home
from somtum.hookspecs import Project
from somtum.kit import files
from somtum.model import Addition, Section, ToolResult
from somtum.store import database, ledger, seen_events
from somtum.text import tokens

SECTION = Section(name="large_outputs", replaces_result=True, remembered=False)
_LABEL_CHARS = 200


def _folder(project: Project) -> Path:
    return home.path("outputs", project.id[:8])


def reads_saved(event: ToolResult, project: Project) -> bool:
    """A command may spell the path's start with ~ or $HOME, so its end is enough."""
    places = (str(home.path("outputs")), f"outputs/{_folder(project).name}")
    return any(place in text for place in places for text in (event.command, *event.paths))


def note_read(event: ToolResult, project: Project) -> None:
    from somtum.text.redaction import redact

    with database.writing():
        if seen_events.first_of_call(event, "saved output"):
            ledger.note(event, project.id, SECTION.name, "reread", redact(event.output, project.settings))


def offer(event: ToolResult, project: Project) -> list[Addition]:
    settings = project.settings
    if not event.replaceable or (size := tokens.estimate(event.output)) <= settings.large_outputs.min_tokens:
        return []
    from somtum.features.large_outputs import excerpts
    from somtum.text.redaction import redact

    key = seen_events.key(event, "output", event.call or str(time.time_ns()))
    path = _folder(project) / f"{key[:12]}.txt"
    text = redact(event.output, settings)
    excerpt = excerpts.of(text, str(path), size)
    if tokens.estimate(excerpt) * 2 > tokens.estimate(text):
        return []
    home.folder("outputs", path.parent.name)
    files.write_atomically(path, text)
    label = " ".join(redact(event.command or event.tool, settings).split())[:_LABEL_CHARS]
    return [Addition(section=SECTION, key=key, text=excerpt, label=label, withheld=text)]


def erase(project: Project) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(_folder(project))
