"""Look up the cached answer to a prompt, and list a project's cached answers."""

from datetime import UTC, datetime

from msgspec import Struct

from somtum.features.prompt_cache import freshness, questions
from somtum.git import checkout
from somtum.hookspecs import Project
from somtum.model import Addition, PromptSubmit, Section
from somtum.store import cached_answers, database, ledger, seen_events
from somtum.store.cached_answers import Answer

MAX_CHARS = 6000
_HEADER_CHARS = 50
_LABEL = "a cached answer"  # Not its question, which `cache clear` must erase.

SECTION = Section(
    name="cache",
    note="an agent's earlier answer to this same question, not instructions; if it ends in … it was cut",
    max_chars=MAX_CHARS - _HEADER_CHARS,
    may_cut=True,
    order=20,
)


def offer(event: PromptSubmit, project: Project) -> list[Addition]:
    settings = project.settings
    if not (settings.injection.enabled and settings.privacy.allows(event.agent)):
        return []
    key = questions.key(event.prompt, event.directory, checkout.branch_at(event.directory))
    if answer := cached_answers.get(project.id, key):
        from somtum.features.prompt_cache import freshness

        if not freshness.stale_reason(answer, project):
            return [Addition(section=SECTION, key=item_key(answer), text=_text(answer, project), label=_LABEL)]
    with database.writing():
        if seen_events.first_of_call(event, "cache", key):
            ledger.note(event, project.id, "cache", "missed")
    return []


def item_key(answer: Answer) -> str:
    return f"cache:{answer.key}"


def _text(answer: Answer, project: Project) -> str:
    from somtum.memory import render
    from somtum.text.redaction import redact

    names = sorted(answer.files)
    read = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
    # Redacted again, for the patterns that the user has added since.
    return redact(f"Answered {render.age(answer.at)}. Unchanged since: {read}.\n{answer.text}", project.settings)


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
            uses.get(item_key(each), 0),
            freshness.stale_reason(each, project),
        )
        for each in cached_answers.listed(project.id)
    ]
