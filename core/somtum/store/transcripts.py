"""Whose each transcript is, and the turns of disabled sessions, by hash alone."""

from collections.abc import Iterable, Sequence

from peewee import TextField

from somtum.store.database import Table, execute_many, tuples, writing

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


class ExcludedTurn(Table):
    key = TextField(primary_key=True)

    class Meta:
        table_name = "capture_barred"


class ExcludedTranscript(Table):
    path = TextField(primary_key=True)
    version = TextField(column_name="stamp")

    class Meta:
        table_name = "capture_barred_file"


def described() -> dict[str, Described]:
    """By path."""
    return {row[0]: row[1:] for row in tuples(Transcript.select())}


def update_described(found: dict[str, Described], gone: Iterable[str]) -> None:
    with writing():
        execute_many("REPLACE INTO capture_transcript VALUES (?, ?, ?, ?, ?)", ((p, *d) for p, d in found.items()))
        execute_many("DELETE FROM capture_transcript WHERE path = ?", ((path,) for path in gone))


def excluded(turns: Sequence[str]) -> set[str]:
    """Those of these turns that a disabled session holds."""
    return {row.key for row in ExcludedTurn.filter(key__in=turns)} if ExcludedTurn.select().exists() else set()


def excluded_versions() -> dict[str, str]:
    """Each disabled session's transcript, with its version when it was last read."""
    return dict(tuples(ExcludedTranscript.select()))


def exclude(path: str, version: str, turns: Sequence[str]) -> None:
    with writing():
        execute_many("INSERT OR IGNORE INTO capture_barred VALUES (?)", ((turn,) for turn in turns))
        ExcludedTranscript.replace(path=path, version=version).execute()
