"""What the status line reads of the usage tables. It has no time to import peewee, and never writes."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from somtum.config import home
from somtum.model import Request

NANO = 10**9
COLUMNS = (
    "key, at, model, input, output, cache_read, cache_write, cache_write_1h, thread, compaction, aside, context_size"
)
PARTIAL = "model IN (SELECT name FROM usage_model WHERE partial)"
Error = sqlite3.Error


def as_request(row: Sequence[Any]) -> Request:
    """From the values of `COLUMNS`."""
    key, at, model, input, output, cache_read, cache_write, for_an_hour, thread, compaction, aside, size = row
    return Request(
        key=key,
        at=at,
        model=model,
        input=input,
        output=output,
        cache_read=cache_read,
        cache_write=cache_write,
        cache_write_1h=for_an_hour,
        subagent=thread,
        compaction=bool(compaction),
        aside=bool(aside),
        context_size=size,
    )


class Snapshot:
    """One session in the store as it is now, whatever a scan writes meanwhile. Raises `Error` if there is no store."""

    def __init__(self, agent: str, session: str) -> None:
        self._db = sqlite3.connect(f"{home.path('somtum.db').as_uri()}?mode=rw", uri=True, timeout=0.2)
        self._db.execute("BEGIN")
        self._agent = agent
        found = self._rows("SELECT number FROM usage_session WHERE id = ? AND agent = ?", session, agent)
        self.number: int | None = found[0][0] if found else None

    def close(self) -> None:
        self._db.close()

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        return self._db.execute(sql, parameters).fetchall()

    def files(self) -> dict[bytes, tuple[str, bytes | None]]:
        """The version and the bookmark of each of its transcripts that is counted, by path."""
        found = self._rows("SELECT path, version, bookmark FROM usage_file WHERE session = ?", self.number)
        return {path: (version, bookmark) for path, version, bookmark in found}

    def tariff(self, model: str) -> bytes | None:
        return next((data for (data,) in self._rows("SELECT tariff FROM usage_model WHERE name = ?", model)), None)

    def known(self, keys: Iterable[str]) -> dict[str, Request]:
        sql = f"SELECT {COLUMNS} FROM usage_request WHERE agent = ? AND key IN (SELECT value FROM json_each(?))"
        found = self._rows(sql, self._agent, msgspec.json.encode(list(keys)).decode())
        return {row[0]: as_request(row) for row in found}

    def latest(self, count: int) -> list[Request]:
        """Of its own conversation, in order."""
        own = "session = ? AND NOT (subagent OR aside) AND thread = ''"
        sql = f"SELECT {COLUMNS} FROM usage_request WHERE {own} ORDER BY at DESC LIMIT ?"
        return [as_request(row) for row in reversed(self._rows(sql, self.number, count))]

    def session_cost(self) -> tuple[float, bool]:
        """What is known of it, and whether that is all."""
        return self._cost("usage_day WHERE session = ?", "unpriced", self.number)

    def cost_since(self, at: float) -> tuple[float, bool]:
        """As `session_cost`, for all sessions."""
        days = "usage_day WHERE first_at >= ?"
        cut = """
            (SELECT session, day, model FROM usage_day WHERE first_at < ?1 AND last_at >= ?1)
            CROSS JOIN usage_request USING (session, day, model) WHERE at >= ?1
        """
        whole, part = self._cost(days, "unpriced", at), self._cost(cut, "cost IS NULL", at)
        return whole[0] + part[0], whole[1] and part[1]

    def _cost(self, source: str, unpriced: str, parameter: object) -> tuple[float, bool]:
        [(cost, gaps)] = self._rows(f"SELECT total(cost), total({unpriced} OR {PARTIAL}) FROM {source}", parameter)
        return cost / NANO, not gaps
