"""The ledger of what went into agents' contexts, and of what was kept out.

An *entry* is a text and its tokens. Hooks cannot load the tokenizer, so they record the text, which is
counted later and then dropped. An *item* is one addition, remembered for the once-per-context rule.
Rows written for one event share their `at`.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from somtum.model import Event, Fork
from somtum.store.database import execute, execute_many, rows, writing
from somtum.text import tokens

EntryKind = Literal["added", "withheld", "reread", "missed", "skipped"]
"""`withheld` was kept out of a context, and `reread` then got in anyway. The last two only count times."""

COPIED = "copied from the session that this one was forked from"
"""The reason of an item that a context holds, though it was never added to it."""

_CONTEXT = "session = ? AND live = 1 AND agent = ? AND subagent = ?"
_PERIOD = "(?1 IS NULL OR project = ?1) AND at >= ?2"


class Item(Struct, frozen=True, gc=False):
    section: str
    key: str
    label: str
    size: int
    """In tokens, estimated."""
    dropped: bool
    call: str
    at: float
    revision: str = ""
    whole: bool = True
    used: bool = True
    """False for what came unasked, until something calls for it."""
    reason: str = ""


class Entry(Struct, frozen=True):
    at: float
    subagent: str
    source: str
    kind: EntryKind
    label: str
    tokens: int
    estimated: bool


class Total(Struct, frozen=True):
    count: int = 0
    tokens: int = 0
    estimated: bool = False


def write_entry(
    at: float, project: str, event: Event, source: str, kind: EntryKind, label: str, size: str | int
) -> None:
    """`size` is a number of tokens, or redacted text that is yet to be counted."""
    text, count = (size, 0) if isinstance(size, str) else (None, size)
    execute(
        "INSERT INTO entry VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
        *(at, project, event.agent, event.session, event.subagent, source, kind, label, text, count),
    )


def note(event: Event, project: str, source: str, kind: EntryKind, size: str | int = 0, label: str = "") -> None:
    """Record something other than an addition that a feature's net saving depends on."""
    write_entry(time.time(), project, event, source, kind, label, size)


def write_items(project: str, event: Event, items: Iterable[Item]) -> None:
    context = (project, event.agent, event.session, event.subagent)
    columns = ("project", "agent", "session", "subagent", *Item.__struct_fields__)
    execute_many(
        f"INSERT INTO item (live, {', '.join(columns)}) VALUES (1{', ?' * len(columns)})",
        ((*context, *astuple(item)) for item in items),
    )


def mark_used(event: Event, keys: Iterable[str]) -> None:
    sql = f"UPDATE item SET used = 1 WHERE {_CONTEXT} AND key = ? AND NOT dropped"
    execute_many(sql, ((event.session, event.agent, event.subagent, key) for key in keys))


@contextmanager
def trial() -> Iterator[None]:
    """Inside, this thread has an empty ledger of its own, which is then thrown away: temporary tables hide the real."""
    tables = rows("SELECT name, sql FROM main.sqlite_master WHERE name IN ('item', 'entry', 'sighting')")
    try:
        for _, sql in tables:
            execute(sql.replace("CREATE TABLE", "CREATE TEMP TABLE", 1))
        yield
    finally:
        for name, _ in tables:
            execute(f"DROP TABLE IF EXISTS temp.{name}")


def _items(condition: str, *parameters: object) -> list[Item]:
    sql = f"SELECT {', '.join(Item.__struct_fields__)} FROM item WHERE {condition} ORDER BY id"
    return [Item(*row) for row in rows(sql, *parameters)]


def in_context(event: Event) -> list[Item]:
    return _items(_CONTEXT, event.session, event.agent, event.subagent)


def end_context(event: Event) -> None:
    execute(f"UPDATE item SET live = 0 WHERE {_CONTEXT}", event.session, event.agent, event.subagent)


def take_back(event: Event, since: float, until: float) -> bool:
    """Note that the context has lost what was added in this time, and say whether that is anything."""
    sql = f"UPDATE item SET live = 0 WHERE {_CONTEXT} AND at BETWEEN ? AND ?"
    return bool(execute(sql, event.session, event.agent, event.subagent, since, until).rowcount)


def rename_session(event: Event) -> None:
    """Give the session what was added under its stand-in id, if it had one."""
    for table in ("item", "entry") if event.opened_as else ():
        sql = f"UPDATE {table} SET session = ? WHERE session = ? AND agent = ?"
        execute(sql, event.session, event.opened_as, event.agent)


def copy_to_fork(project: str, event: Event, fork: Fork) -> bool:
    """Note what a new fork holds of its parent's context, and say whether that is anything."""
    with writing():
        if session_items(event.agent, event.session):
            return False
        held = f"{_CONTEXT} AND NOT dropped AND at BETWEEN ? AND ?"
        items = _items(held, fork.session, event.agent, "", fork.since, fork.until)
        write_items(project, event, (replace(item, used=False, reason=COPIED) for item in items))
    return bool(items)


def session_items(agent: str, session: str) -> list[Item]:
    return _items("session = ? AND agent = ?", session, agent)


def session_entries(agent: str, session: str) -> list[Entry]:
    count_pending()
    sql = f"SELECT {', '.join(Entry.__struct_fields__)} FROM entry WHERE session = ? AND agent = ? ORDER BY id"
    return [Entry(*row) for row in rows(sql, session, agent)]


def count_pending() -> None:
    """Count the texts that hooks left, and drop them."""
    while pending := rows("SELECT id, text FROM entry WHERE text IS NOT NULL LIMIT 500"):
        counted = [(tokens.count(text), not tokens.exact(), id) for id, text in pending]
        with writing():
            execute_many("UPDATE entry SET text = NULL, tokens = ?, estimated = ? WHERE id = ?", counted)


def totals(project: str | None, since: float = 0) -> dict[tuple[str, EntryKind], Total]:
    """By source and kind, for one project or for all."""
    count_pending()
    sql = f"SELECT source, kind, count(*), sum(tokens), max(estimated) FROM entry WHERE {_PERIOD} GROUP BY 1, 2"
    return {(source, kind): Total(n, size, bool(guess)) for source, kind, n, size, guess in rows(sql, project, since)}


def events_served(project: str | None, since: float, except_sources: tuple[str, ...]) -> int:
    marks = ", ".join("?" * len(except_sources))
    sql = f"SELECT count(DISTINCT at) FROM entry WHERE {_PERIOD} AND kind = 'added' AND source NOT IN ({marks})"
    return int(rows(sql, project, since, *except_sources)[0][0])


def item_counts(project: str | None, since: float = 0) -> dict[tuple[str, bool], int]:
    """By section, and whether they were dropped."""
    sql = f"SELECT section, dropped, count(*) FROM item WHERE {_PERIOD} AND reason != ?3 GROUP BY 1, 2"
    return {(section, bool(dropped)): n for section, dropped, n in rows(sql, project, since, COPIED)}


def uses(project: str | None, since: float = 0) -> dict[str, int]:
    """How often each key was added because something called for it."""
    sql = f"SELECT key, count(*) FROM item WHERE {_PERIOD} AND used AND NOT dropped GROUP BY key"
    return dict(rows(sql, project, since))


def erase_labels(project: str, holds: Callable[[str], bool]) -> None:
    for table in ("entry", "item"):
        labels = rows(f"SELECT DISTINCT label FROM {table} WHERE project = ? AND label != ''", project)
        chosen = [(project, label) for (label,) in labels if holds(label)]
        execute_many(f"UPDATE {table} SET label = '' WHERE project = ? AND label = ?", chosen)


def erase_items(project: str) -> None:
    """Entries stay, as numbers: what was spent was spent."""
    count_pending()
    with writing():
        execute("DELETE FROM item WHERE project = ?", project)
        execute("UPDATE entry SET label = '' WHERE project = ?", project)
