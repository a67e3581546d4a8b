"""The ledger of Somtum's own model calls, and the day's budget."""

import time
from datetime import datetime, timedelta

from msgspec import Struct
from peewee import AutoField, BooleanField, FloatField, IntegerField, TextField, fn

from somtum.model import Usage
from somtum.store import backup
from somtum.store.database import Table, values, writing


class ModelCall(Table):
    id = AutoField()
    at = FloatField()
    project = TextField()
    agent = TextField(null=True)
    session = TextField(null=True)
    purpose = TextField()
    backend = TextField()
    model = TextField(null=True)
    state = TextField(default="started")
    charged = IntegerField()
    estimated = BooleanField(default=True)
    input = IntegerField()
    output = IntegerField()
    cache_read = IntegerField(default=0)
    cache_write = IntegerField(default=0)


class Purpose(Struct, frozen=True):
    """What a call is for: `extraction`, `file_summaries` or `search`."""

    name: str
    agent: str | None = None
    session: str | None = None
    since: float = 0
    """When the session's oldest text in the call was said."""


class Spent(Usage, frozen=True, kw_only=True):
    at: float
    purpose: str
    backend: str
    model: str | None
    state: str
    """`done`, `failed`, or `started` for one that is running or was cut off."""
    estimated: bool
    """No usage was reported, so it is charged at its reservation."""


def spent_today() -> int:
    """Calls that are dated on a later day were made while the clock was wrong."""
    midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    today = (ModelCall.at >= midnight.timestamp()) & (ModelCall.at < (midnight + timedelta(days=1)).timestamp())
    return int(ModelCall.select(fn.SUM(ModelCall.charged)).where(today).scalar() or 0)


def reserve(project: str, purpose: Purpose, backend: str, model: str | None, most: Usage, budget: int) -> int | None:
    """Charge a call at the most that it can cost, before it starts. None if that does not fit the day."""
    with writing():
        if spent_today() + most.total > budget:
            return None
        call = int(
            ModelCall.insert(
                at=time.time(),
                project=project,
                agent=purpose.agent,
                session=purpose.session,
                purpose=purpose.name,
                backend=backend,
                model=model,
                charged=most.total,
                input=most.input,
                output=most.output,
            ).execute()
        )
        _keep_recent()
    return call


def settle(call: int, state: str, usage: Usage | None, model: str | None = None) -> None:
    """Charge what was reported, overrun included. With no report, the reservation stands."""
    change: dict[str, object] = {"state": state} | ({"model": model} if model else {})
    if usage is not None:
        change |= {name: getattr(usage, name) for name in ("input", "output", "cache_read", "cache_write")}
        change |= {"charged": usage.total, "estimated": False}
    with writing():
        ModelCall.update(**change).where(ModelCall.id == call).execute()
        _keep_recent()


def _keep_recent() -> None:
    """A restore must not give the day's budget back."""
    backup.keep_rows("model_call", "at > ?", time.time() - 2 * 86_400)


def listed(*, project: str | None = None, since: float = 0, session: str | None = None) -> list[Spent]:
    query = ModelCall.select().where(ModelCall.at >= since)
    if project:
        query = query.where(ModelCall.project == project)
    if session:
        query = query.where(ModelCall.session == session)
    return values(query.order_by(ModelCall.id), Spent)


def models() -> list[str]:
    return list(ModelCall.select(ModelCall.model).distinct().where(ModelCall.model.is_null(False)).scalars())
