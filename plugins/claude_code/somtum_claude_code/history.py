"""Finds transcripts, and says whose each one is."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from somtum import Transcript
from somtum.kit import jsonl
from somtum_claude_code import places
from somtum_claude_code.hooks import NAME
from somtum_claude_code.lines import DECODER, string

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MAX_PREAMBLE_LINES = 2000


def transcripts() -> Iterator[Path]:
    projects = places.folder() / "projects"
    yield from projects.glob("*/*.jsonl")
    yield from projects.glob("*/*/subagents/**/agent-*.jsonl")


def describe(path: Path) -> Transcript | None:
    try:
        with path.open("rb") as stream:
            lines = (jsonl.decode(line, DECODER) for line in islice(jsonl.lines(stream), _MAX_PREAMBLE_LINES))
            first = next((line for line in lines if line and string(line.session_id) and line.uuid), None)
    except OSError:
        return None
    if first is None or first.agent_id == "model-calls":
        return None
    subagent = string(first.agent_id) if first.is_sidechain else ""
    # In old versions a resumed session's file starts with lines that bear its parent's id.
    session = path.stem if _UUID.fullmatch(path.stem) and not subagent else first.session_id
    return Transcript(agent=NAME, session=session, path=path, directory=string(first.cwd) or None, subagent=subagent)


def logged_calls(path: Path) -> list[Path]:
    """The log of the requests that have no line in the transcript, such as a compaction's."""
    log = path.with_suffix("") / "subagents" / "model-calls" / "calls.jsonl.record"
    return [log] if log.is_file() else []


def subagents(transcript: Transcript) -> list[Path]:
    if transcript.subagent:
        return []
    below = (transcript.path.with_suffix("") / "subagents").rglob("agent-*.jsonl")
    beside = map(describe, transcript.path.parent.glob("agent-*.jsonl"))  # Version 2.0 kept them there.
    return sorted([*below, *(each.path for each in beside if each and each.session == transcript.session)])
