"""Memories. Each row holds the whole value as JSON, beside the columns that queries filter by.

An id is unique within its project, so that one export can be imported into two. Every read takes a
project, and sees that project's memories and the global ones.
"""

import json
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from somtum.model import Memory
from somtum.store import backup, search_index
from somtum.store.database import execute, execute_many, rows, writing
from somtum.text import fingerprints

GLOBAL = ""
"""The `project` column of a global memory."""
SHORT_ID = 8


class _Text(msgspec.Struct, gc=False):
    title: str
    body: str = ""
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()


_decode = msgspec.json.Decoder(Memory).decode
_decode_text = msgspec.json.Decoder(_Text).decode
_SCOPE = "project IN (?, '')"


def _where(condition: str, *parameters: object) -> list[Memory]:
    return [_decode(data) for (data,) in rows(f"SELECT data FROM memory WHERE {condition}", *parameters)]


def version() -> int:
    """Rises with every change to any memory."""
    return rows("SELECT version FROM memory_clock")[0][0]  # type: ignore[no-any-return]


def tick() -> int:
    execute("UPDATE memory_clock SET version = version + 1")
    return version()


def save(memories: Iterable[Memory]) -> None:
    """Insert or replace by project and id, exactly as given, and keep the indexes in step."""
    with writing():
        now = tick()
        saved = {_save_row(memory, now): memory for memory in memories}
        execute_many("DELETE FROM memory_key WHERE memory = ?", ((number,) for number in saved))
        execute_many(
            "INSERT OR IGNORE INTO memory_key VALUES (?, ?)",
            (
                (key, number)
                for number, memory in saved.items()
                for key in (*fingerprints.of(memory), *(f"/{file}" for file in memory.files))
            ),
        )
        search_index.update(saved)
        if any(memory.deleted_at or memory.private for memory in saved.values()):
            backup.keep_marks()


def _save_row(memory: Memory, now: int) -> int:
    columns = "kind, session, created_at, pinned, confirmed, superseded, deleted, version, data"
    return rows(  # type: ignore[no-any-return]
        f"INSERT INTO memory (project, id, {columns}) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) "
        f"ON CONFLICT (project, id) DO UPDATE SET ({columns}) = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) "
        "RETURNING number",
        memory.project or GLOBAL,
        memory.id,
        memory.kind,
        memory.session,
        memory.created_at.timestamp(),
        memory.pinned,
        bool(memory.confirmations),
        memory.superseded_by is not None,
        memory.deleted_at is not None,
        now,
        msgspec.json.encode(memory).decode(),
    )[0][0]


def erase(project: str) -> int:
    """Remove a project's memories without a trace. Global ones stay."""
    with writing():
        tick()
        search_index.remove([number for (number,) in rows("SELECT number FROM memory WHERE project = ?", project)])
        return execute("DELETE FROM memory WHERE project = ?", project).rowcount


def get(project: str, id: str) -> Memory | None:
    return next(iter(_where(f"{_SCOPE} AND id = ? ORDER BY project DESC", project, id)), None)


def starting_with(project: str, prefix: str, limit: int) -> list[Memory]:
    return _where(f"{_SCOPE} AND id >= ? AND id < ? LIMIT ?", project, prefix, prefix + "\U0010ffff", limit)


def numbered(numbers: Sequence[int]) -> dict[int, Memory]:
    """By the numbers that the indexes use."""
    sql = "SELECT number, data FROM memory WHERE number IN (SELECT value FROM json_each(?))"
    return {number: _decode(data) for number, data in rows(sql, json.dumps(list(numbers)))}


def short_id(project: str, id: str) -> str:
    """The first eight characters, or as many more as tell it from the rest."""
    prefix = id[:SHORT_ID]
    sql = f"SELECT id FROM memory WHERE {_SCOPE} AND id >= ? AND id < ? AND id != ?"
    others = rows(sql, project, prefix, prefix + "\U0010ffff", id) if len(id) > SHORT_ID else []
    return id[: max([SHORT_ID] + [_shared_length(id, other) + 1 for (other,) in others])]


def sharing_a_start(project: str) -> set[str]:
    """The starts of `SHORT_ID` characters that several ids have. For any other, the start is the short id."""
    sql = f"SELECT substr(id, 1, {SHORT_ID}) FROM memory WHERE {_SCOPE} GROUP BY 1 HAVING count(*) > 1"
    return {start for (start,) in rows(sql, project)}


def _shared_length(first: str, second: str) -> int:
    return next((n for n, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]), len(second))


def listed(
    project: str,
    *,
    kind: str | None = None,
    deleted: bool | None = False,
    limit: int | None = None,
    offset: int = 0,
) -> list[Memory]:
    """Newest first, superseded ones included. With `deleted=None`, forgotten and purged ones too."""
    order = "ORDER BY created_at DESC, number DESC"
    filters = "project IN (?1, '') AND (?2 IS NULL OR kind = ?2) AND (?3 IS NULL OR deleted = ?3)"
    page = f"SELECT number FROM memory WHERE {filters} {order} LIMIT ?4 OFFSET ?5"
    return _where(f"number IN ({page}) {order}", project, kind, deleted, limit or -1, offset)


def texts(project: str) -> Iterator[tuple[int, str, str, str]]:
    """Each one's number, id and title, and the rest of what it says. Forgotten ones too."""
    for number, id, data in execute(f"SELECT number, id, data FROM memory WHERE {_SCOPE}", project):
        said = _decode_text(data)
        yield number, id, said.title, "\n".join((said.body, *said.tags, *said.files, *said.commands, *said.errors))


def changed_since(project: str | None, after: int) -> list[Memory]:
    """Those of one project alone, or the global ones, that were saved after this `version`."""
    return _where("project = ? AND version > ?", project or GLOBAL, after)


def pinned(project: str) -> list[Memory]:
    found = rows(f"SELECT data FROM memory INDEXED BY memory_pinned WHERE {_SCOPE} AND pinned AND NOT deleted", project)
    return [_decode(data) for (data,) in found]


def own_on_branches(project: str) -> list[Memory]:
    """Those that are kept to a branch, and are not a teammate's."""
    own = "project = ? AND NOT deleted AND json_extract(data, '$.author') IS NULL"
    return _where(f"{own} AND json_extract(data, '$.branch') NOT NULL", project)


def confirmed(project: str | None) -> list[Memory]:
    """Those that were said more than once, in this project or in all."""
    return _where("confirmed AND NOT deleted AND (?1 IS NULL OR project IN (?1, ''))", project)


def unconfirmed_before(project: str, time: float) -> list[str]:
    """The ids of active memories that were last stored before this, were said once, and are not pinned."""
    old = _where("project = ? AND created_at < ? AND NOT (deleted OR superseded OR confirmed OR pinned)", project, time)
    return [memory.id for memory in old if memory.updated_at.timestamp() < time]


def source_tokens(project: str, ids: Iterable[str]) -> dict[str, int]:
    chosen = f"{_SCOPE} AND id IN (SELECT value FROM json_each(?))"
    sql = f"SELECT id, json_extract(data, '$.source_tokens') FROM memory WHERE {chosen}"
    return dict(rows(sql, project, json.dumps(list(ids))))


def from_session(session: str) -> list[Memory]:
    return _where("session = ? ORDER BY number", session)


def counts_by_session() -> dict[str, int]:
    return dict(rows("SELECT session, count(*) FROM memory WHERE session IS NOT NULL AND NOT deleted GROUP BY 1"))


def counts(project: str | None) -> dict[str, int]:
    """How many there are of each kind, and how many `superseded` and `forgotten`."""
    sql = (
        "SELECT CASE WHEN deleted THEN 'forgotten' WHEN superseded THEN 'superseded' ELSE kind END, count(*) "
        "FROM memory WHERE ?1 IS NULL OR project IN (?1, '') GROUP BY 1"
    )
    return dict(rows(sql, project))


def superseded(project: str) -> list[Memory]:
    return _where(f"{_SCOPE} AND superseded", project)


def predecessors(project: str, id: str) -> list[Memory]:
    return [memory for memory in superseded(project) if id in memory.successors]


def _keyed(project: str, keys: Iterable[str]) -> list[Memory]:
    numbers = "SELECT memory FROM memory_key WHERE key IN (SELECT value FROM json_each(?))"
    return _where(f"number IN ({numbers}) AND +{_SCOPE} ORDER BY number", json.dumps(list(keys)), project)


def with_fingerprints(project: str, hashes: Iterable[str]) -> list[Memory]:
    """Forgotten and purged ones too."""
    return _keyed(project, hashes)


def for_files(project: str, files: Iterable[str], *, deleted: bool | None = False) -> list[Memory]:
    found = _keyed(project, (f"/{file}" for file in files))
    return [memory for memory in found if deleted in (None, bool(memory.deleted_at))]


def files(project: str, *, kind: str | None = None, deleted: bool | None = False) -> dict[str, int]:
    """Each file that memories are tied to, and how many."""
    sql = (
        "SELECT substr(key, 2), count(*) FROM memory_key CROSS JOIN memory ON memory = number "
        f"WHERE key >= '/' AND key < '0' AND {_SCOPE} AND kind = coalesce(?, kind) AND deleted = coalesce(?, deleted) "
        "GROUP BY key"
    )
    return dict(rows(sql, project, kind, deleted))


def add_file_alias(project: str, file: str, new_name: str) -> None:
    """Let `for_files` find a file's memories under its new name too."""
    execute(
        "INSERT OR IGNORE INTO memory_key SELECT ?, memory FROM memory_key JOIN memory ON memory = number "
        "WHERE key = ? AND project = ?",
        *(f"/{new_name}", f"/{file}", project),
    )


def count_own(project: str) -> int:
    """Without the global ones and the forgotten ones."""
    return int(rows("SELECT count(*) FROM memory WHERE project = ? AND NOT deleted", project)[0][0])
