"""What extraction proposed for a session and did not store, for its receipt."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict
from peewee import AutoField, TextField

from somtum.store.database import Table, tuples

KEPT = 30
"""For each session, the latest."""

Cause = Literal["no_quote", "incomplete", "echo", "forgotten", "over_limit", "invalid", "refused"]


class Rejection(Struct, frozen=True, kw_only=True):
    cause: Cause
    title: str = ""
    """Redacted, like the quote. Both are empty once erased."""
    quote: str = ""


class CaptureRejection(Table):
    number = AutoField()
    project = TextField()
    agent = TextField()
    session = TextField()
    cause = TextField()
    title = TextField()
    quote = TextField()


_Row = CaptureRejection


def add(project: str, agent: str, session: str, rejected: Sequence[Rejection]) -> None:
    key = {"project": project, "agent": agent, "session": session}
    _Row.insert_many([key | asdict(each) for each in rejected[:KEPT]]).execute()
    older = _Row.filter(**key).select(_Row.number).order_by(_Row.number.desc()).offset(KEPT)
    _Row.delete().where(_Row.number.in_(older)).execute()


def listed(project: str, agent: str, session: str) -> list[Rejection]:
    query = _Row.filter(project=project, agent=agent, session=session).order_by(_Row.number)
    rows = tuples(query.select(_Row.cause, _Row.title, _Row.quote))
    return [Rejection(cause=cause, title=title, quote=quote) for cause, title, quote in rows]


def erase_text() -> None:
    """In all projects. A rejected fact is often a paraphrase, which no search for the purged words would find."""
    _Row.update(title="", quote="").execute()


def erase(project: str, session: str | None = None) -> None:
    _Row.delete().where(_Row.project == project, _Row.session == session if session else True).execute()
