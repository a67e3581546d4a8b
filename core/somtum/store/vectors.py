"""The memories' vectors. Each is tied to the model that made it, and goes when its memory's wording changes."""

import json
from collections.abc import Iterable, Sequence

from somtum.model import Memory
from somtum.store import word_index
from somtum.store.database import execute, rows, writing

_ENTRIES = "search_entry AS entry WHERE project IN (?, '') AND length"
_HAS_VECTOR = "EXISTS (SELECT 1 FROM search_vector WHERE memory = entry.memory AND model = ?)"


def lacking(project: str, model: str) -> list[int]:
    """The numbers of the memories that have no vector from this model, newest first."""
    found = rows(f"SELECT memory FROM {_ENTRIES} AND NOT {_HAS_VECTOR}", project, model)
    return sorted((number for (number,) in found), reverse=True)


def save(model: str, made: Iterable[tuple[int, Memory, bytes, bytes]]) -> None:
    """Store each memory's vector and token signs, unless the memory changed while they were being made."""
    with writing():
        serial = word_index.tick()
        for number, memory, vector, signs in made:
            unchanged = "UPDATE search_entry SET serial = ? WHERE memory = ? AND wording = ?"
            if execute(unchanged, serial, number, word_index.wording(memory)).rowcount:
                new = execute("INSERT OR REPLACE INTO search_vector VALUES (NULL, ?, ?, ?)", number, model, vector)
                execute("INSERT OR REPLACE INTO search_tokens VALUES (?, ?)", new.lastrowid, signs)


def token_signs(model: str, numbers: Sequence[int]) -> dict[int, bytes]:
    sql = (
        "SELECT memory, signs FROM search_vector JOIN search_tokens ON search_tokens.vector = id "
        "WHERE memory IN (SELECT value FROM json_each(?)) AND model = ?"
    )
    return dict(rows(sql, json.dumps(list(numbers)), model))


def erase(project: str) -> None:
    """Drop the vectors of a project's own memories, from every model."""
    with writing():
        execute("DELETE FROM search_vector WHERE memory IN (SELECT number FROM memory WHERE project = ?)", project)
        word_index.new_epoch()
