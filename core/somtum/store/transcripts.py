"""Whose each transcript is."""

from collections.abc import Iterable

from peewee import TextField

from somtum.store.database import Table, execute_many, rows, writing

Described = tuple[str, str, str, str]
"""A transcript's agent, session, directory and subagent."""


class Transcript(Table):
    path = TextField(primary_key=True)
    agent = TextField()
    session = TextField()
    directory = TextField()
    subagent = TextField()

    class Meta:
        table_name = "capture_transcript"


def described() -> dict[str, Described]:
    """By path."""
    return {row[0]: row[1:] for row in rows("SELECT * FROM capture_transcript")}


def update_described(found: dict[str, Described], gone: Iterable[str]) -> None:
    with writing():
        execute_many("REPLACE INTO capture_transcript VALUES (?, ?, ?, ?, ?)", ((p, *d) for p, d in found.items()))
        execute_many("DELETE FROM capture_transcript WHERE path = ?", ((path,) for path in gone))
