"""A PostgreSQL remote: one row for each memory, which only the role that wrote it can change.

There is no sequence to follow. A reader compares digests, so it misses neither a transaction that commits late
nor a table that was restored from a backup.
"""

import socket
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import peewee
import psycopg

from somtum.model import SomtumError
from somtum.store.sync import MAX_ROW_BYTES, PERSONAL, Listing, Shard

_SHARDS_AT_ONCE = 64
_DEFAULTS = {"connect_timeout": "10", "application_name": "somtum"}
_READABLE = f"(role = current_user OR NOT starts_with(space, '{PERSONAL}'))"
# The table is open to whoever may use the schema, so that one GRANT admits a teammate.
_TABLE = f"""
CREATE TABLE somtum.memory (
    space text NOT NULL,
    role text NOT NULL DEFAULT current_user,
    author text NOT NULL CHECK (length(author) <= 200),
    bucket text NOT NULL CHECK (length(bucket) = 2),
    id text NOT NULL,
    digest bigint GENERATED ALWAYS AS (hashtextextended(data, 0)) STORED,
    data text NOT NULL,
    PRIMARY KEY (space, role, author, bucket, id)
);
ALTER TABLE somtum.memory ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY read ON somtum.memory FOR SELECT USING {_READABLE};
CREATE POLICY write ON somtum.memory USING (role = current_user) WITH CHECK (role = current_user);
GRANT SELECT, INSERT, UPDATE ON somtum.memory TO PUBLIC;
"""


@contextmanager
def connected(url: str, secrets: Mapping[str, str], name: str, deadline: float) -> Iterator["PostgresRemote"]:
    """`url` holds no password, so no message of the driver's can quote one."""
    try:
        given: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(url)
        given = _DEFAULTS | given | {**secrets, "client_encoding": "utf8"}
        # No prepared statements, which a connection pooler may not keep.
        db = peewee.PostgresqlDatabase("postgresql://", prefer_psycopg3=True, prepare_threshold=None, **given)
        with db.connection_context(), _cut_off(db.connection().fileno(), deadline):
            yield PostgresRemote(db, name)
    except (psycopg.Error, peewee.PeeweeException) as error:
        if (cause := _drivers_error(error)) is None:
            raise  # It is the local database's.
        raise SomtumError(_explained(cause, deadline)) from None


def _drivers_error(error: BaseException | None) -> psycopg.Error | None:
    """The earliest one: the rest are from rolling back on a connection that it broke."""
    if error is None:
        return None
    return _drivers_error(error.__context__) or (error if isinstance(error, psycopg.Error) else None)


def _explained(error: psycopg.Error, deadline: float) -> str:
    if time.monotonic() >= deadline:
        return "PostgreSQL did not answer in time. Check the server."
    said = str(error).strip().partition("\n")[0].rpartition("failed: ")[2].rstrip(".")
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        return f"PostgreSQL: {said}. Its owner must sync first, and then run: GRANT USAGE ON SCHEMA somtum TO your_role"
    if "no password supplied" in said:
        line = "HOST:PORT:DATABASE:USER:PASSWORD"
        return f"PostgreSQL: {said}. Put the line {line} in ~/.pgpass, and run: chmod 600 ~/.pgpass"
    return f"PostgreSQL: {said}. Check the server and sync.remote."


@contextmanager
def _cut_off(descriptor: int, deadline: float) -> Iterator[None]:
    """A server that has stopped answering enforces no time limit of its own."""

    def cut() -> None:
        with suppress(OSError):
            twin.shutdown(socket.SHUT_RDWR)

    with socket.socket(fileno=socket.dup(descriptor)) as twin:
        timer = threading.Timer(deadline - time.monotonic(), cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


class PostgresRemote:
    def __init__(self, db: peewee.PostgresqlDatabase, name: str) -> None:
        self._db = db
        self._name = name
        self._role: str = self._rows("SELECT current_user")[0][0]
        self._authors: dict[str, tuple[str, str]] = {}
        self.me = self._author(self._role, name)
        if not self._has_table():
            self._make_table()

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        cursor = self._db.execute_sql(sql, parameters)
        return cursor.fetchall() if cursor.description else []

    def _author(self, role: str, name: str) -> str:
        """The server vouches for the role. The name tells apart people who share one."""
        author = f"{role} ({name})" if name else role
        self._authors[author] = role, name
        return author

    def _lock(self, *names: str) -> None:
        self._rows("SET LOCAL idle_in_transaction_session_timeout = '2min'")  # A laptop may fall asleep with it.
        self._rows("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", " ".join(("somtum", *names)))

    def _has_table(self) -> bool:
        return bool(self._rows("SELECT 1 FROM pg_tables WHERE schemaname = 'somtum' AND tablename = 'memory'"))

    def _make_table(self) -> None:
        with self._db.atomic("READ COMMITTED"):
            self._lock()
            if not self._rows("SELECT 1 FROM pg_namespace WHERE nspname = 'somtum'"):
                self._rows("CREATE SCHEMA somtum")
            if not self._has_table():
                self._rows(_TABLE)

    def spaces(self) -> dict[str, str]:
        sql = f"SELECT space, sum(digest)::text FROM somtum.memory WHERE {_READABLE} GROUP BY space"
        return dict(self._rows(sql))

    @contextmanager
    def opened(self, space: str) -> Iterator[Listing]:
        """One author's machines take turns. Different authors never wait for each other."""
        with self._db.atomic("READ COMMITTED"):
            self._lock(space, self.me)
            yield self._listing(space)

    def _listing(self, space: str) -> Listing:
        sql = f"SELECT role, author, bucket, sum(digest) FROM somtum.memory WHERE space = %s AND {_READABLE}"
        found = self._rows(f"{sql} GROUP BY 1, 2, 3", space)
        digests = {Shard(self._author(role, name), bucket): str(digest) for role, name, bucket, digest in found}
        return Listing(str(sum(row[3] for row in found)) if found else "", digests)

    def read(self, space: str, shards: Sequence[Shard]) -> Iterator[tuple[Shard, list[bytes]]]:
        sql = (
            f"SELECT role, author, bucket, CASE WHEN octet_length(data) <= {MAX_ROW_BYTES} THEN data ELSE '' END "
            "FROM somtum.memory JOIN unnest(%s::text[], %s::text[], %s::text[]) AS wanted (role, author, bucket) "
            "USING (role, author, bucket) WHERE space = %s"
        )
        yield from ((shard, []) for shard in shards if shard.author not in self._authors)  # All their rows are gone.
        shards = [shard for shard in shards if shard.author in self._authors]
        for start in range(0, len(shards), _SHARDS_AT_ONCE):
            batch = shards[start : start + _SHARDS_AT_ONCE]
            columns = zip(*((*self._authors[shard.author], shard.bucket) for shard in batch), strict=True)
            lines = defaultdict(list)
            for role, name, bucket, data in self._rows(sql, *map(list, columns), space):
                lines[Shard(self._author(role, name), bucket)].append(data.encode())
            yield from ((shard, lines[shard]) for shard in batch)

    def write(self, space: str, buckets: Mapping[str, Mapping[str, bytes]]) -> Listing:
        written = [(bucket, id, line.decode()) for bucket, lines in buckets.items() for id, line in lines.items()]
        self._rows(
            "INSERT INTO somtum.memory (space, author, bucket, id, data) "
            "SELECT %s, %s, * FROM unnest(%b::text[], %b::text[], %b::text[]) "
            "ON CONFLICT (space, role, author, bucket, id) DO UPDATE SET data = excluded.data",
            *(space, self._name, *map(list, zip(*written, strict=True))),
        )
        return self._listing(space)
