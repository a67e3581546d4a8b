"""What `somtum cache list` says, as plain values."""

from datetime import UTC, datetime

from msgspec import Struct

from somtum.features.prompt_cache import freshness, lookup
from somtum.hookspecs import Project
from somtum.store import answers, ledger


class Listed(Struct, frozen=True):
    question: str
    answer: str
    answered_at: datetime
    agent: str
    root: str
    branch: str | None
    files: list[str]
    hits: int
    stale: str | None
    """Why it would not be given now."""


def listed(project: Project) -> list[Listed]:
    uses = ledger.uses(project.id)
    return [
        Listed(
            each.question,
            each.text,
            datetime.fromtimestamp(each.at, UTC),
            each.agent,
            each.root,
            each.branch,
            sorted(each.files),
            uses.get(lookup.item_key(each), 0),
            freshness.stale_reason(each, project),
        )
        for each in answers.listed(project.id)
    ]
