"""Find the part of another session that a fork continues."""

import contextlib
import glob
from pathlib import Path

from somtum import Fork
from somtum.kit import jsonl
from somtum.kit.fields import count, mapping, string
from somtum.kit.hooks import COMPACTION_BYTES
from somtum.kit.transcripts import lines
from somtum_codex import paths, rollouts


def parent(transcript: Path) -> Fork | None:
    """A fork's first line names its parent, and the offset in that file at which it branched off."""
    base = {}
    with contextlib.suppress(OSError):
        base = mapping(thread.history_base) if (thread := rollouts.thread(lines(transcript))) else {}
    session = string(base.get("thread_id"))
    file = next(paths.home().glob(f"sessions/**/rollout-*-{glob.escape(session)}.jsonl"), None) if session else None

    def last(marker: bytes) -> float:
        found = jsonl.last_objects(str(file), marker, COMPACTION_BYTES, count(base.get("end_byte_offset")))
        return jsonl.seconds(next(found, {}).get("timestamp"))

    return Fork(session=session, since=last(b'"type":"compacted"'), until=last(b'"timestamp"')) if file else None
