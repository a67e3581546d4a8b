"""File summaries, and the files that are waiting for one."""

from msgspec import Struct
from msgspec.structs import asdict, astuple
from peewee import SQL

from somtum.store.database import execute, rows, table_of, values, writing

_VERSIONS = 3
"""Summaries kept of one file, for the branches and work trees that it differs in."""


class Summary(Struct, frozen=True):
    project: str
    name: str
    hash: str
    text: str
    """Empty if none was worth showing. The row stays, so that the file is not paid for again."""
    tokens: int
    """Of the whole file."""
    by_rule: bool
    at: float


class Wanted(Struct, frozen=True):
    project: str
    root: str
    name: str
    agent: str
    session: str
    at: float
    tried_at: float = 0
    failures: int = 0
    reason: str = ""
    """Why it still waits."""


WantedRow = table_of(Wanted, "wanted_summary", "project", "root", "name")


def of_file(project: str, name: str) -> list[Summary]:
    return [Summary(*row) for row in rows("SELECT * FROM file_summary WHERE project = ? AND name = ?", project, name)]


def count(project: str) -> int:
    return int(rows("SELECT count(DISTINCT name) FROM file_summary WHERE project = ? AND text != ''", project)[0][0])


def put(summary: Summary) -> None:
    same = "FROM file_summary WHERE project = ?1 AND name = ?2"
    with writing():
        execute("REPLACE INTO file_summary VALUES (?, ?, ?, ?, ?, ?, ?)", *astuple(summary))
        newest = f"SELECT hash {same} ORDER BY at DESC LIMIT {_VERSIONS}"
        execute(f"DELETE {same} AND hash NOT IN ({newest})", summary.project, summary.name)


def want(wanted: Wanted) -> None:
    WantedRow.replace(asdict(wanted)).execute()


def waiting() -> list[Wanted]:
    """In all projects, those of the latest session first."""
    return values(WantedRow.select().order_by(WantedRow.failures, WantedRow.at.desc(), SQL("rowid")), Wanted)


def settle(wanted: Wanted) -> None:
    WantedRow.delete_by_id((wanted.project, wanted.root, wanted.name))


def expire(summaries_before: float, wanted_before: float) -> None:
    execute("DELETE FROM file_summary WHERE at < ?", summaries_before)
    WantedRow.delete().where(WantedRow.at < wanted_before).execute()


def erase(project: str) -> None:
    with writing():
        execute("DELETE FROM file_summary WHERE project = ?", project)
        WantedRow.delete().where(WantedRow.project == project).execute()
