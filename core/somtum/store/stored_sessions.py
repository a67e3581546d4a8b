"""The sessions whose turns were stored for a project: how far each was read, and the status of its extraction."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace
from peewee import fn

from somtum.store.database import table_of, values

State = Literal["captured", "too_small", "waiting", "failed"]
LONGEST_WAIT = 32 * 86_400
"""No usage limit lasts longer. A later `retry_at` was set while the clock was wrong."""


class Session(Struct, frozen=True, kw_only=True):
    number: int = 0
    """0 until it is saved."""
    project: str
    agent: str
    id: str
    path: str
    root: str
    """The work tree in which it ran."""
    version: str = ""
    """Of its transcript, when that was last read to the end."""
    bookmark: bytes | None = None
    at: float = 0
    live: bool = False
    """A hook reported it, so it goes before backfill."""
    ended: bool = True
    state: State = "too_small"
    reason: str = "Nothing new was said in it."
    backend: str | None = None
    """Through whom it was last extracted."""
    extracted_at: float = 0
    taken: int | None = None
    """The memories that an extraction in several requests has given so far. None before its first."""
    failures: int = 0
    retry_at: float = 0
    needs: int = 0
    """The tokens that its next request reserves, once they did not fit the budget."""
    paused: bool = False
    """It waits for a usage limit to end at `retry_at`, and has not failed."""
    rules_taken: str | None = None
    """The `version` from which the user's stated rules were taken while it waited."""

    def made_due(self) -> "Session":
        """One that is backing off goes on doing so. One that was given up on gets another try."""
        return self if self.state == "waiting" else replace(self, state="waiting", reason="", retry_at=0, needs=0)


Row = table_of(Session, "capture_session", "number")


def get(project: str, agent: str, id: str) -> Session | None:
    return next(iter(values(Row.filter(project=project, agent=agent, id=id), Session)), None)


def listed(project: str) -> list[Session]:
    return values(Row.filter(project=project), Session)


def unfinished() -> list[Session]:
    """Those that wait or have failed, in all projects."""
    return values(Row.filter(state__in=("waiting", "failed")).order_by(Row.at), Session)


def without_rules_taken() -> list[Session]:
    """Those whose text may wait for a model, and that `local` has not read as they now are."""
    waits = Row.state.in_(("waiting", "failed")) | ((Row.state == "too_small") & (Row.ended == 0))
    return values(Row.filter(waits, fn.IFNULL(Row.rules_taken, "-") != Row.version).order_by(Row.at), Session)


def extracted_since(start: float) -> list[Session]:
    return values(Row.filter(extracted_at__gte=start), Session)


def due(now: float, budget: int, spent: int) -> list[Session]:
    """In the order of work: live ones first, one that failed behind the others, and then the oldest."""
    affordable = fn.MIN(Row.needs, budget) <= max(budget - spent, 0)
    query = Row.filter(affordable, ~Row.retry_at.between(now + 1e-6, now + LONGEST_WAIT), state="waiting")
    return values(query.order_by(Row.live.desc(), Row.failures, Row.at), Session)


def save(session: Session) -> Session:
    number = Row.replace(asdict(session) | {"number": session.number or None}).execute()
    return replace(session, number=number)


def retry_now(*, failed_too: bool, only: Session | None = None) -> None:
    """Make what waits due now."""
    query = Row.update(state="waiting", retry_at=0, needs=0)
    query = query.where(Row.state.in_(["waiting", "failed"] if failed_too else ["waiting"]))
    (query.where(Row.number == only.number) if only else query).execute()
