"""Find where a fork, or a rewound session, branched off. Either goes on in a new file."""

import contextlib
import glob
from pathlib import Path

from somtum import Fork
from somtum.kit import jsonl
from somtum.kit.fields import count, mapping, string
from somtum.kit.hooks import COMPACTION_BYTES
from somtum.kit.transcripts import lines
from somtum_codex import paths, rollouts

_ANY_LINE = b'"timestamp"'


def parent(transcript: Path) -> Fork | None:
    thread = _thread(transcript)
    if not thread or not (file := _base_file(thread)):
        return None
    # After a rewind, the base is named by its file's id, and no longer by its session's.
    session = thread.forked_from_id or string(thread.history_base["thread_id"])
    return Fork(session=session, since=_last(file, thread, b'"type":"compacted"'), until=_last(file, thread, _ANY_LINE))


def rewound(transcript: Path) -> tuple[float, float] | None:
    """From the last line that was kept, if any, to the making of this file, whose name then has a second id."""
    if "_" not in transcript.name or not (thread := _thread(transcript)):
        return None
    file = _base_file(thread)
    return _last(file, thread, _ANY_LINE) if file else 0, jsonl.seconds(thread.timestamp)


def _thread(transcript: Path) -> rollouts.Thread | None:
    with contextlib.suppress(OSError):
        return rollouts.thread(lines(transcript))
    return None


def _base_file(thread: rollouts.Thread) -> Path | None:
    """A file's first line names the one that it continues, and the offset at which it branched off."""
    id = string(mapping(thread.history_base).get("thread_id"))
    return next(paths.home().glob(f"sessions/**/rollout-*{glob.escape(id)}.jsonl"), None) if id else None


def _last(file: Path, thread: rollouts.Thread, marker: bytes) -> float:
    found = jsonl.last_objects(str(file), marker, COMPACTION_BYTES, count(thread.history_base.get("end_byte_offset")))
    return jsonl.seconds(next(found, {}).get("timestamp"))
