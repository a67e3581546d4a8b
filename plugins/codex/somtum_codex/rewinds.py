"""Find what is left of a session after its rewinds. Each one starts a new file, which names the part that it keeps."""

import math
import re
import time
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from somtum.kit.fields import count, mapping, string
from somtum.kit.transcripts import lines
from somtum_codex import rollouts

_IDS = re.compile(r"([0-9a-f-]{36})(?:_([0-9a-f-]{36}))?\.jsonl(?:\.zst)?$")
"""The session's, and after a rewind the file's own. They sort by time."""


def kept(path: Path) -> dict[Path, float]:
    """The files that make up this one's session, oldest first, each with the ordinal at which its part ends.

    Empty if the session was never rewound, or if a missing file leaves that unknown.
    """
    if not (ids := _IDS.search(path.name)):
        return {}
    session, own = ids[1], ids[2] or ids[1]
    files = _files(rollouts.home_of(path) or path.parent, int(time.monotonic()))[session] | {own: path}
    if len(files) == 1 and own == session:
        return {}
    parts: dict[Path, float] = {}
    id, end = max(files), math.inf
    while (file := files.get(id)) and file not in parts and (thread := rollouts.thread(lines(file))):
        parts[file], base = end, mapping(thread.history_base)
        id, end = string(base.get("thread_id")), count(base.get("end_ordinal_exclusive"))
        if not base or id == thread.forked_from_id:
            return dict(reversed(parts.items()))
    return {}


@lru_cache(maxsize=1)
def _files(folder: Path, second: int) -> dict[str, dict[str, Path]]:
    """By session and file id. Indexing reads hundreds of sessions in a second, and one listing serves them all."""
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in (*rollouts.transcripts(folder), *folder.glob("rollout-*")):
        if ids := _IDS.search(path.name):
            found[ids[1]][ids[2] or ids[1]] = path
    return found
