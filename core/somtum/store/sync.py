"""What sync keeps on this machine: how far it has got with each remote, and when each part of a memory changed."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct
from peewee import BlobField, CompositeKey, TextField

from somtum.model import Memory
from somtum.store.database import Table, execute, execute_many, rows, writing

MAX_ROW_BYTES = 2**20
"""For one memory on a remote, with its history."""
PERSONAL = "own-"
"""Starts the name of each space on a person's own remote."""


class Shard(NamedTuple):
    """One author's memories whose ids hash alike. It is the unit in which a remote is compared and read."""

    author: str
    bucket: str


class Listing(Struct, frozen=True):
    """One space on a remote. The token changes with any shard, and a shard's digest with any of its rows."""

    token: str = ""
    digests: dict[Shard, str] = {}


class Progress(Struct, frozen=True):
    """What needs no further look: the shards as listed here, and the local memories up to this version."""

    listing: Listing = Listing()
    version: int = 0


class State(Struct, frozen=True, kw_only=True):
    """Of one project, or of the global memories, with one remote."""

    agreed: bool = False
    agreed_in: str | None = None
    """The clone in which the user agreed."""
    personal: bool = False
    declined: bool = False
    """The user keeps this project off their own remote, and is not asked again."""
    author: str | None = None
    first_commit: str | None = None
    branches_judged: str | None = None
    """A hash of what was last searched for merged branches."""
    version: int = 0
    """Every local change up to this one has been sent."""
    tried_at: float = 0
    synced_at: float | None = None
    failure: str | None = None


class Mark(Struct, frozen=True, array_like=True):
    """The stamp that a part of a memory had when sync last saw it, and a hash by which a change shows."""

    era: int
    at: datetime
    digest: str


class Record(Struct, frozen=True, omit_defaults=True):
    marks: dict[str, Mark] = {}
    owner: str | None = None
    """The teammate whose it is, as the remote names them."""
    withdrawn: bool = False
    """That teammate made it private. Unlike a purge, they can take that back."""
    synced: bool = False
    """Another machine may have a copy, whatever the remote holds now."""


class SyncLink(Table):
    project = TextField()
    key = TextField()
    state = TextField()
    progress = BlobField(null=True)

    class Meta:
        primary_key = CompositeKey("project", "key")


class SyncRecord(Table):
    project = TextField()
    id = TextField()
    data = TextField()

    class Meta:
        primary_key = CompositeKey("project", "id")


_record = msgspec.json.Decoder(Record).decode
_memory = msgspec.json.Decoder(Memory).decode
_OWN = "project = ? AND version > ? AND json_extract(data, '$.author') IS NULL"


def state(project: str, key: str) -> State:
    found = SyncLink.select(SyncLink.state).filter(project=project, key=key).scalar()
    return msgspec.json.decode(found, type=State) if found else State()


def change(project: str, key: str, **changes: object) -> None:
    with writing():
        changed = msgspec.json.encode(msgspec.structs.replace(state(project, key), **changes)).decode()
        query = SyncLink.insert(project=project, key=key, state=changed)
        query.on_conflict(conflict_target=[SyncLink.project, SyncLink.key], preserve=[SyncLink.state]).execute()


def linked_projects() -> list[str]:
    return list(SyncLink.select(SyncLink.project).distinct().scalars())


def progress(project: str, key: str) -> dict[str, Progress]:
    """By space."""
    found = SyncLink.select(SyncLink.progress).filter(project=project, key=key).scalar()
    return msgspec.msgpack.decode(found, type=dict[str, Progress]) if found else {}


def save_progress(project: str, key: str, spaces: dict[str, Progress]) -> None:
    query = SyncLink.update(progress=msgspec.msgpack.encode(spaces))
    query.where(SyncLink.project == project, SyncLink.key == key).execute()


def spaces_of_others(project: str, key: str) -> set[str]:
    """Those that this machine's other projects sync with on the same remote."""
    others = rows("SELECT project FROM sync_link WHERE key = ? AND project != ?", key, project)
    return {space for (other,) in others for space in progress(other, key)}


def _states(project: str) -> dict[str, State]:
    return {key: state(project, key) for (key,) in rows("SELECT key FROM sync_link WHERE project = ?", project)}


def keep_shared_agreements(project: str, into: str) -> bool:
    """Before a join: an agreement holds only if both projects had it. Returns whether any has lapsed."""
    first, second, lapsed = _states(project), _states(into), False
    for key in first | second:
        both = first.get(key, State()), second.get(key, State())
        change(into, key, agreed=all(each.agreed for each in both), declined=any(each.declined for each in both))
        lapsed |= both[0].agreed != both[1].agreed
    return lapsed


def team_agreed_in(project: str) -> str | None:
    """The clone in which the user last agreed to a team's remote, if that is known."""
    agreed = (each for each in _states(project).values() if each.agreed and not each.personal)
    return max(agreed, key=lambda each: each.tried_at, default=State()).agreed_in


def part_agreements(project: str, new: str, clone: str) -> bool:
    """For a split: a yes to a team goes with its clone, and a no holds for both. Returns whether any yes lapsed."""
    lapsed = False
    for key, each in _states(project).items():
        if each.declined:
            change(new, key, declined=True)
        elif each.agreed and each.agreed_in is None:
            change(project, key, agreed=False)
            lapsed = True
        elif each.agreed_in == clone and not each.personal:
            execute("UPDATE sync_link SET project = ? WHERE project = ? AND key = ?", new, project, key)
    return lapsed


def own_private(project: str) -> list[Memory]:
    sql = f"SELECT data FROM memory WHERE {_OWN} AND json_extract(data, '$.private')"
    return [_memory(data) for (data,) in rows(sql, project, 0)]


def own_ids(project: str, after: int = 0) -> list[str]:
    """Of the memories that are not a teammate's, and were saved after this version."""
    return [id for (id,) in rows(f"SELECT id FROM memory INDEXED BY memory_version WHERE {_OWN}", project, after)]


def held(project: str, ids: Iterable[str]) -> dict[str, tuple[Memory, Record]]:
    sql = (
        "SELECT id, memory.data, sync_record.data FROM memory LEFT JOIN sync_record USING (project, id) "
        "WHERE project = ? AND id IN (SELECT value FROM json_each(?))"
    )
    found = rows(sql, project, json.dumps(list(ids)))
    return {id: (_memory(memory), _record(record or "{}")) for id, memory, record in found}


def save_records(project: str, records: Mapping[str, Record]) -> None:
    encoded = ((project, id, msgspec.json.encode(record).decode()) for id, record in records.items())
    execute_many("INSERT OR REPLACE INTO sync_record VALUES (?, ?, ?)", encoded)


def copy_records(ids: Iterable[str], project: str, to: str) -> None:
    chosen = "SELECT ?, id, data FROM sync_record WHERE project = ? AND id IN (SELECT value FROM json_each(?))"
    execute(f"INSERT INTO sync_record {chosen}", to, project, json.dumps(list(ids)))


def erase(project: str) -> None:
    with writing():
        for table in (SyncLink, SyncRecord):
            table.delete().where(table.project == project).execute()
