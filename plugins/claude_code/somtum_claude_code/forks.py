"""Find the session that a fork was copied from. Claude Code does not name it, and writes the copy only later."""

import time
from pathlib import Path

from somtum import Fork, Usage
from somtum.kit import files, jsonl
from somtum.kit.fields import count, mapping, messages_usage, string
from somtum.kit.hooks import Payload

_TAIL_BYTES = 1_000_000
_SLACK_SECONDS = 30
_MAX_FILES = 20


def parent(payload: Payload, transcript: Path) -> Fork | None:
    """The start hook says how long ago the last answer came, and how large the context then was."""
    answered = time.time() - count(payload.get("seconds_since_last_response"))
    changed = {path: (files.stamp(path) or (0,))[0] / 1e9 for path in transcript.parent.glob("*.jsonl")}
    since_then = sorted((at, path) for path, at in changed.items() if at > answered - _SLACK_SECONDS)
    found: list[Fork] = []
    for _, path in since_then[:_MAX_FILES]:
        for line in jsonl.last_objects(str(path), b'"usage"', _TAIL_BYTES):
            size = Usage(**messages_usage(mapping(line, "message", "usage"))).total
            at = jsonl.seconds(line.get("timestamp"))
            if size == payload.get("context_tokens") and abs(at - answered) < _SLACK_SECONDS:
                found.append(Fork(session=string(line.get("requestSessionId")) or path.stem, until=at))
    return found[0] if len({each.session for each in found}) == 1 else None
