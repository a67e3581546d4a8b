"""Recall's index, which is derived from the memories: their cues, and their order in the brief."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from somtum.model import Memory
from somtum.store import memories
from somtum.store.database import execute, execute_many, rows

BY_FILE = "tied to"
"""How the reason in the ledger starts for a memory that a file brought."""
_MATCHES_COUNT_FOR = 60 * 86_400
_RECENT_MATCHES = 300
_MAX_HITS = 60
_PAGE = 40
_decode = msgspec.json.Decoder(Memory).decode
_BEHIND = (
    "FROM memory INDEXED BY memory_version WHERE version >= (SELECT version FROM cue_clock) "
    "AND (version, number) > (SELECT version, number FROM cue_clock)"
)


class Cue(NamedTuple):
    key: str
    """What it is looked up by."""
    text: str
    guessed: bool = False
    """It was taken from the memory's own text."""


class Entry(NamedTuple):
    rank: float
    cues: list[Cue]


class Hit(NamedTuple):
    number: int
    text: str
    guessed: bool
    rank: float


def is_behind() -> bool:
    newest = "SELECT version, number FROM memory ORDER BY version DESC, number DESC LIMIT 1"
    return bool(rows(f"SELECT 1 FROM cue_clock WHERE (version, number) < ({newest})"))


def take_changed(limit: int) -> dict[int, Memory]:
    """The next memories that were saved since they were indexed. Call it in the transaction that indexes them."""
    found = rows(f"SELECT version, number, data {_BEHIND} ORDER BY version, number LIMIT ?", limit)
    if found:
        execute("UPDATE cue_clock SET version = ?, number = ?", *found[-1][:2])
    return {number: _decode(data) for _, number, data in found}


def start_again() -> None:
    execute("UPDATE cue_clock SET version = 0, number = 0")


def replace(changed: Mapping[int, Memory], entries: Mapping[int, Entry]) -> None:
    """A changed memory with no entry leaves the index."""
    for table in ("brief_rank", "cue"):
        execute_many(f"DELETE FROM {table} WHERE memory = ?", ((number,) for number in changed))
    for number, (rank, cues) in entries.items():
        project = changed[number].project or ""
        execute("INSERT INTO brief_rank VALUES (?, ?, ?, ?)", number, project, rank, bool(changed[number].successors))
        execute_many(
            "INSERT OR IGNORE INTO cue VALUES (?, ?, ?, ?, ?, ?)",
            ((cue.key, project, number, cue.text, cue.guessed, rank) for cue in cues),
        )


def hits(project: str, keys: Iterable[str], within: str | None = None) -> list[Hit]:
    """The best cues under these keys. With `within`, only those whose text it holds.

    An output gives hundreds of keys. The `+` makes SQLite look each up once, and not once for each scope.
    """
    sql = (
        "SELECT memory, text, guessed, rank FROM json_each(?1) AS wanted CROSS JOIN cue ON cue.key = wanted.value "
        "WHERE +project IN (?2, '') AND (?3 IS NULL OR instr(?3, text)) ORDER BY guessed, rank DESC LIMIT ?4"
    )
    return [Hit(*row) for row in rows(sql, json.dumps(list(keys)), project, within, _MAX_HITS)]


def by_rank(project: str, limit: int) -> Iterator[Memory]:
    """The project's and the global memories, in the order of the brief. They are read as they are needed."""
    own = "SELECT memory, rank FROM brief_rank WHERE project = {}"
    for offset in range(0, limit, _PAGE):
        best = f"{own.format('?1')} UNION ALL {own.format('?2')} ORDER BY 2 DESC LIMIT {_PAGE} OFFSET ?3"
        sql = f"SELECT data FROM ({best}) AS best CROSS JOIN memory ON number = best.memory ORDER BY rank DESC"
        page = rows(sql, project, "", offset)
        yield from (_decode(data) for (data,) in page)
        if len(page) < _PAGE:
            return


def times_needed(project: str) -> dict[str, int]:
    """By memory, in how many recent sessions it was matched by anything but a file. A trial ledger hides none."""
    recent = (
        "SELECT key, session FROM main.item WHERE section = 'memories' AND NOT dropped AND project = ? AND at > ? "
        f"AND reason NOT LIKE '{BY_FILE}%' ORDER BY at DESC LIMIT {_RECENT_MATCHES}"
    )
    sql = f"SELECT key, count(DISTINCT session) FROM ({recent}) GROUP BY key ORDER BY 2 DESC LIMIT ?"
    return dict(rows(sql, project, time.time() - _MATCHES_COUNT_FOR, _PAGE))


def count(project: str) -> int:
    return int(rows("SELECT count(*) FROM brief_rank WHERE project IN (?, '') AND NOT superseded", project)[0][0])


def in_order(numbers: Sequence[int]) -> Iterator[Memory]:
    """They are read as they are needed."""
    for start in range(0, len(numbers), _PAGE // 4):
        page = memories.numbered(wanted := numbers[start : start + _PAGE // 4])
        yield from (page[number] for number in wanted if number in page)


def with_ids(project: str, ids: Iterable[str]) -> dict[str, Memory]:
    """Forgotten and purged ones too."""
    sql = "SELECT data FROM memory WHERE project IN (?, '') AND id IN (SELECT value FROM json_each(?)) ORDER BY project"
    return {memory.id: memory for memory in (_decode(data) for (data,) in rows(sql, project, json.dumps(list(ids))))}


def newest(project: str, since: float) -> list[Memory]:
    """The last memories that sessions gave to this project, newest first."""
    sql = (
        "SELECT data FROM memory INDEXED BY memory_from_session WHERE project = ? AND created_at > ? "
        "AND session IS NOT NULL AND NOT deleted ORDER BY created_at DESC LIMIT 50"
    )
    return [_decode(data) for (data,) in rows(sql, project, since)]


def has_keys(project: str, start: str) -> bool:
    sql = "SELECT 1 FROM cue WHERE key > ?1 AND key < ?1 || x'ff' AND project IN (?2, '') LIMIT 1"
    return bool(rows(sql, start, project))
