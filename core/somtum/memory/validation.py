"""Validate and redact a memory before it is stored, wherever it came from."""

import re
from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import replace

from somtum.model import Evidence, Memory, Revision, SomtumError
from somtum.settings import Settings
from somtum.text.redaction import MARK, redact

MAX_TITLE = 300
MAX_BODY = 20_000
MAX_NAMES = 100
MAX_NAME = 1000
_MAX_HASHES = 5000
_ID = re.compile(r"[^\s\x00-\x1f\x7f-\x9f]{1,128}")
_ESCAPED_BYTES = re.compile("[\udc80-\udcff]+")

Worded = TypeVar("Worded", Memory, Revision)


def cleaned(memory: Memory, settings: Settings) -> Memory:
    """Raises `SomtumError`, with a message that can follow a line number."""
    for id in (memory.id, *memory.successors):
        if not _ID.fullmatch(id):
            raise SomtumError("An id must have 1 to 128 characters, and no spaces.")
    if memory.purged:
        return tombstone(memory, memory.fingerprints[:_MAX_HASHES])
    labels = {name: getattr(memory, name) for name in ("author", "branch", "agent", "session", "commit")}
    if max(len(memory.commands), len(memory.errors)) > MAX_NAMES:
        raise SomtumError(f"A memory can have {MAX_NAMES} commands and {MAX_NAMES} errors. Give fewer.")
    return replace(
        _cleaned_words(memory, settings),
        commands=_names(memory.commands, settings),
        errors=_names(memory.errors, settings),
        history=tuple(_cleaned_words(revision, settings) for revision in memory.history),
        **{name: _name(label, settings) or None for name, label in labels.items() if label},
    )


def tombstone(memory: Memory, hashes: tuple[str, ...]) -> Memory:
    """All that a purge keeps."""
    return Memory(
        id=memory.id,
        title="",
        scope=memory.scope,
        project=memory.project,
        created_at=memory.created_at,
        updated_at=memory.updated_at,
        origin=memory.origin,
        author=memory.author,
        deleted_at=memory.deleted_at or memory.updated_at,
        forgotten_here=memory.forgotten_here,
        rewound=memory.rewound,
        purged=True,
        fingerprints=hashes,
    )


def _cleaned_words(worded: Worded, settings: Settings) -> Worded:
    if len(worded.title) > MAX_TITLE:
        raise SomtumError(
            f"The title has {len(worded.title):,} characters, and the limit is {MAX_TITLE}. Move some to the body."
        )
    if len(worded.body) > MAX_BODY:
        raise SomtumError(f"The body has {len(worded.body):,} characters, and the limit is {MAX_BODY:,}. Shorten it.")
    if max(len(worded.files), len(worded.tags)) > MAX_NAMES:
        raise SomtumError(f"A memory can have {MAX_NAMES} files and {MAX_NAMES} tags. Give fewer.")
    for run in _ESCAPED_BYTES.findall(f"{worded.title} {worded.body}"):
        if "\ufffd" in run.encode(errors="surrogateescape").decode(errors="replace"):
            raise SomtumError("The text is not UTF-8. Set your terminal to UTF-8, and give it again.")
    title, body = redacted_together(worded.title, worded.body, settings)
    title = " ".join(title.split())[:MAX_TITLE]
    if not title:
        raise SomtumError("The title is empty. Say what to remember.")
    files, tags = _names(worded.files, settings), _names(worded.tags, settings)
    body, said = body.strip()[:MAX_BODY], worded.evidence
    evidence = said and Evidence(redact(said.quote, settings)[:MAX_BODY], said.speaker)
    return replace(worded, title=title, body=body, files=files, tags=tags, evidence=evidence)


def redacted_together(title: str, body: str, settings: Settings) -> tuple[str, str]:
    """The title may name the secret that the body holds, or open a `<private>` part that goes on there."""
    alone = redact(title, settings)
    both = redact(f"{title}:\n{body}", settings) if body else alone
    return alone, both.removeprefix(alone).removeprefix(":\n") if both.startswith(alone) else redact(body, settings)


def redaction_note(settings: Settings, fields: Mapping[str, object]) -> str:
    """What to tell whoever wrote these fields, if storing them removes anything."""
    title, body = str(fields.get("title") or ""), str(fields.get("body") or "")
    new_title, new_body = redacted_together(title, body, settings)
    changed = {"title": (title, new_title), "body": (body, new_body)}
    for name in ("files", "commands", "errors", "tags"):
        if isinstance(given := fields.get(name), tuple | list):
            changed[name] = "".join(given), "".join(redact(each, settings) for each in given)
    names = [name for name, (old, new) in changed.items() if new.count(MARK) > old.count(MARK) or (old and not new)]
    return f"Secret or private text was removed from its {' and '.join(names)}, and is not stored." if names else ""


def _names(names: tuple[str, ...], settings: Settings) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (_name(name, settings) for name in names))))


def _name(name: str, settings: Settings) -> str:
    if len(name) > MAX_NAME:
        raise SomtumError(f"A file, cue, tag or name can have {MAX_NAME:,} characters. Shorten it.")
    return redact(name, settings).replace("\n", " ").strip()
