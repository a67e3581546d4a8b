"""The search index, which is derived from the memories: their terms and their vectors.

Each memory has one entry: its terms, packed. A process loads one project's entries and inverts them in
memory. FTS5 would weigh a word by all projects together, and takes several times as long to rank.
A vector is tied to the model that made it, and goes when its memory's wording changes.
"""

import json
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from somtum.model import Memory
from somtum.store.database import execute, execute_many, rows, writing
from somtum.text import words

Change = tuple[int, int, bytes, bytes | None]
"""A memory's number, length, terms and vector. One that has left the index has length 0."""

MAX_COUNT = 255
"""A term is packed as `key << 32 | count`, which leaves 24 bits between them for a reader's own use."""
_TITLE_WEIGHT = 2
_ENTRIES = "search_entry AS entry WHERE project IN (?, '') AND length"
_HAS_VECTOR = "EXISTS (SELECT 1 FROM search_vector WHERE memory = entry.memory AND model = ?)"


def update(saved: dict[int, Memory]) -> None:
    """Index these by number, in the transaction that saves them. Forgotten ones leave the indexes."""
    serial = tick()
    entries = [(number, memory.project or "", serial, *_entry(memory)) for number, memory in saved.items()]
    execute_many(
        "DELETE FROM search_vector WHERE memory = ?1 AND ?2 != (SELECT wording FROM search_entry WHERE memory = ?1)",
        ((entry[0], entry[3]) for entry in entries),
    )
    execute_many("INSERT OR REPLACE INTO search_entry VALUES (?, ?, ?, ?, ?, ?)", entries)


def _entry(memory: Memory) -> tuple[int, int, bytes]:
    if memory.deleted_at:
        return 0, 0, b""
    rest = " ".join([memory.body, *memory.tags, *memory.files])
    found = words.terms(memory.title) * _TITLE_WEIGHT + words.terms(rest)
    counts = Counter(term.text for term in found + words.terms(words.implied(memory.title)))
    packed = array("Q", [words.key(text) << 32 | min(count, MAX_COUNT) for text, count in counts.items()])
    length = sum(term.role not in ("common", "character") for term in found)
    return wording(memory), max(length, 1), packed.tobytes()


def wording(memory: Memory) -> int:
    """Changes with the text from which a vector is made."""
    return 1 + zlib.crc32(f"{memory.title}\n{memory.body}".encode(errors="replace"))


def remove(numbers: list[int]) -> None:
    """Take these out of the indexes."""
    for table in ("search_entry", "search_vector"):
        execute_many(f"DELETE FROM {table} WHERE memory = ?", ((number,) for number in numbers))
    new_epoch()


def rebuild() -> None:
    """Make the word index anew, so that no trace of deleted text is left in it."""
    decode, last = msgspec.json.Decoder(Memory).decode, 0
    while True:  # In batches, since hooks wait for the lock.
        with writing():
            batch = rows("SELECT number, data FROM memory WHERE number > ? ORDER BY number LIMIT 1000", last)
            if not batch:
                return
            update({number: decode(data) for number, data in batch})
        last = batch[-1][0]


def tick() -> int:
    """The serial number for entries that change in this transaction."""
    return int(rows("UPDATE search_clock SET serial = serial + 1 RETURNING serial")[0][0])


def new_epoch() -> None:
    """Make every process load its index anew: what is deleted outright leaves no change for it to read."""
    execute("UPDATE search_clock SET epoch = random()")


def clock() -> tuple[int, int]:
    """The epoch and the last serial number. What was loaded in another epoch is void."""
    return rows("SELECT epoch, serial FROM search_clock")[0]  # type: ignore[no-any-return]


def is_empty(project: str) -> bool:
    return not rows("SELECT 1 FROM search_entry WHERE project IN (?, '') AND length LIMIT 1", project)


def changes(project: str, model: str | None, after: int) -> list[Change]:
    """The project's and the global entries that changed after a serial number, with this model's vectors."""
    return rows(
        "SELECT entry.memory, length, terms, vector FROM search_entry AS entry "
        "LEFT JOIN search_vector ON search_vector.memory = entry.memory AND model = ? "
        "WHERE project IN (?, '') AND serial > ?",
        *(model, project, after),
    )


def without_vectors(project: str, model: str) -> list[int]:
    """The numbers of the memories that have no vector from this model, newest first."""
    found = rows(f"SELECT memory FROM {_ENTRIES} AND NOT {_HAS_VECTOR}", project, model)
    return sorted((number for (number,) in found), reverse=True)


def save_vectors(model: str, made: Iterable[tuple[int, Memory, bytes, bytes]]) -> None:
    """Store each memory's vector and token signs, unless the memory changed while they were being made."""
    with writing():
        serial = tick()
        for number, memory, vector, signs in made:
            unchanged = "UPDATE search_entry SET serial = ? WHERE memory = ? AND wording = ?"
            if execute(unchanged, serial, number, wording(memory)).rowcount:
                new = execute("INSERT OR REPLACE INTO search_vector VALUES (NULL, ?, ?, ?)", number, model, vector)
                execute("INSERT OR REPLACE INTO search_tokens VALUES (?, ?)", new.lastrowid, signs)


def token_signs(model: str, numbers: Sequence[int]) -> dict[int, bytes]:
    sql = (
        "SELECT memory, signs FROM search_vector JOIN search_tokens ON search_tokens.vector = id "
        "WHERE memory IN (SELECT value FROM json_each(?)) AND model = ?"
    )
    return dict(rows(sql, json.dumps(list(numbers)), model))


def erase_vectors(project: str) -> None:
    """Drop the vectors of a project's own memories, from every model."""
    with writing():
        execute("DELETE FROM search_vector WHERE memory IN (SELECT number FROM memory WHERE project = ?)", project)
        new_epoch()
