"""Find Gemini's sessions, and stream one as requests and turns."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import msgspec

from somtum import Bookmark, Record, Transcript
from somtum.kit import jsonl
from somtum.kit.fields import mapping, string, text
from somtum.kit.transcripts import Tail, lines
from somtum_gemini.conversation import Conversation, Line
from somtum_gemini.harness import Gemini, folder

_DECODER = msgspec.json.Decoder(Line)
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\n +- (.+)")


def transcripts() -> Iterator[Path]:
    """Older versions wrote one JSON object, which a resume copies to JSON Lines."""
    projects = folder() / "tmp"
    yield from projects.glob("*/chats/**/*.jsonl")
    yield from (path for path in projects.glob("*/chats/session-*.json") if not path.with_suffix(".jsonl").exists())


def _raw(path: Path, read: Iterable[bytes]) -> Iterable[bytes]:
    return [path.read_bytes()] if path.suffix == ".json" else read


def _decoded(raws: Iterable[bytes]) -> Iterator[Line]:
    for raw in raws:
        if line := jsonl.decode(raw, _DECODER):
            yield line
            yield from line.messages or (line.set.messages if line.set else ())


def describe(path: Path) -> Transcript | None:
    try:
        start = list(islice(_decoded(islice(_raw(path, lines(path)), 3)), 3))
    except OSError:
        return None
    if not (start and string(start[0].session_id) and start[0].project_hash):
        return None
    own, nested = start[0].session_id, start[0].kind == "subagent"
    return Transcript(
        agent=Gemini.name,
        session=path.parent.name if nested and path.parent.name != "chats" else own,
        path=path,
        directory=_directory(path, start),
        subagent=own if nested else "",
    )


def _project_folder(path: Path) -> Path:
    return next((each.parent for each in path.parents[:2] if each.name == "chats"), path.parent)


def _directory(path: Path, start: list[Line]) -> str | None:
    """A transcript that was moved has only what the model was told."""
    with contextlib.suppress(OSError, ValueError):
        return (_project_folder(path) / ".project_root").read_text(encoding="utf-8").strip()
    told = _WORKSPACE.search("\n".join(text(line.parts) for line in start))
    return told[1] if told else text(start[0].directories).partition("\n")[0] or None


def subagents(transcript: Transcript) -> list[Path]:
    return [] if transcript.subagent else sorted((transcript.path.parent / transcript.session).glob("*.jsonl"))


def _typed(path: Path) -> dict[str, float]:
    """What was typed at the project's prompt, and when first. A transcript does not tell that from a script's text."""
    with contextlib.suppress(OSError):
        entries = jsonl.decode((_project_folder(path) / "logs.json").read_bytes(), jsonl.ANYTHING)
        if isinstance(entries, list):
            return {
                string(entry.get("message")).strip(): jsonl.seconds(string(entry.get("timestamp")))
                for entry in map(mapping, reversed(entries))
            }
    return {}


def read_from(path: Path, bookmark: bytes | None, *, turns: bool = True) -> Iterator[Record | Bookmark]:
    with Tail[bool](path, bookmark, bool) as tail:
        raws = _raw(path, tail)
        if turns:
            typed = _typed(path) if path.parent.parent.name != "chats" else {}
            conversation = Conversation(typed, resumed=bool(tail.state))
            yield from conversation.records(_decoded(raws))
        else:
            counted = _decoded(raw for raw in raws if b'"tokens"' in raw)
            yield from filter(None, (line.request for line in counted))
        yield from tail.bookmarks(True if path.suffix != ".json" and (not turns or conversation.idle) else None)
