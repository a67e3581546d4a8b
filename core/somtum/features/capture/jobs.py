"""Extracting one session's waiting lines. The transaction that stores memories also moves the cursor."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from somtum import registry
from somtum.config import home
from somtum.features.capture import batches, intake, local, prompt
from somtum.features.capture.facts import Fact
from somtum.features.capture.verification import Checker
from somtum.hookspecs import Project
from somtum.llm import budget, payers
from somtum.memory import write
from somtum.memory.write import Statement
from somtum.model import BackendError, Call, Event, Memory, SomtumError
from somtum.sessions.digest import Line
from somtum.store import database, ledger, stored_sessions, stored_turns
from somtum.store.stored_sessions import Session
from somtum.text.redaction import redact


class UnreadableError(BackendError):
    """The answer was no list of memories. `said` is how it began, which may be a login or rate-limit notice."""

    def __init__(self, backend: str, said: str) -> None:
        super().__init__(f"{backend}: the answer was not the JSON asked for")
        self.said = said


def step(project: Project, session: Session, backend: str) -> Session:
    """Make the next request, and return the session as it then stands. Raises as `budget.complete` does."""
    settings = project.settings
    paid = backend != payers.LOCAL
    if paid and session.taken is None and batches.too_small(intake.waiting(session), settings):
        return _skipped(project, session)
    if paid:
        payers.resolve(backend, settings)  # Before the work of making a request that nobody can pay for.
    batch = next(batches.batches(intake.waiting(session), settings, backend, session.failures), [])
    waiting, taken = stored_turns.count_waiting(session), session.taken or 0
    most = max((settings.extraction.max_observations_per_session - taken) * len(batch) // max(waiting, 1), 1)
    facts, known = _asked(project, session, backend, batch, most) if paid else local.extract(batch, project, most)
    statements = Checker(project, session, batch, known, backend).statements(facts, most)
    done = len(batch) == waiting
    after = replace(
        _recovered(session, backend, ""),
        state="captured" if done else "waiting",
        taken=None if done else taken + len(statements),
    )
    return _stored(project, after, len(batch), statements, rejected=len(facts) - len(statements))


def _recovered(session: Session, backend: str, reason: str) -> Session:
    return replace(session, backend=backend, reason=reason, failures=0, retry_at=0, needs=0, extracted_at=time.time())


def _skipped(project: Project, session: Session) -> Session:
    extraction = project.settings.extraction
    reason = f"Under {extraction.min_new_tokens:,} new tokens, so no call was made."
    if not session.ended:
        with database.writing():
            _count_skip(project, session)
            return stored_sessions.save(replace(session, state="too_small", reason=f"{reason} They go with the next."))
    batch, most = list(intake.waiting(session)), extraction.max_observations_per_session
    facts, known = local.extract(batch, project, most)
    statements = Checker(project, session, batch, known, payers.LOCAL).statements(facts, most)
    after = replace(_recovered(session, payers.LOCAL, reason), state="too_small")
    return _stored(project, after, len(batch), statements, rejected=len(facts) - len(statements))


def _count_skip(project: Project, session: Session) -> None:
    ledger.note(
        Event(agent=session.agent, session=session.id, directory=session.root), project.id, "extraction", "skipped"
    )


def _asked(
    project: Project, session: Session, backend: str, batch: Sequence[Line], most: int
) -> tuple[list[Fact], list[Memory]]:
    def ask(call: Call) -> str:
        try:
            purpose = budget.Purpose("extraction", session.agent, session.id)
            return budget.complete(call, backend, project, purpose).text
        except budget.OverBudgetError:
            stored_sessions.save(replace(session, needs=budget.reservation(call, backend).total))
            raise

    call, known = batches.call(batch, project, backend, most, session.failures)
    output = ask(call)
    try:
        return prompt.facts(output), known
    except (msgspec.DecodeError, RecursionError) as error:
        output, problem = redact(output, project.settings).strip(), str(error)
    unreadable = UnreadableError(backend, "" if "{" in output else " ".join(output.split())[:150])
    if not output:
        raise unreadable
    try:
        facts = prompt.facts(ask(prompt.repair(output[: 8 * call.max_output], problem, call.max_output)))
    except (msgspec.DecodeError, RecursionError, budget.OverBudgetError):
        raise unreadable from None  # Merely waiting for budget would pay for the first call again every day.
    if not facts and "memories" not in output:
        raise unreadable  # A notice, put into JSON, is not "no memories".
    return facts, known


def _stored(project: Project, after: Session, lines: int, statements: Sequence[Statement], rejected: int) -> Session:
    skimmed = after.state == "too_small"
    keeps = []
    for statement in statements:
        with suppress(SomtumError):
            keeps.append(write.prepare(project, statement))
    outcomes: Counter[str] = Counter(rejected=rejected + len(statements) - len(keeps))
    with database.writing():
        stored_turns.advance(after, lines, "skimmed" if skimmed else "extracted")
        outcomes.update(keep().outcome for keep in keeps)
        if skimmed:
            _count_skip(project, after)
        stored_sessions.save(after)
    counts = " ".join(f"{name}={outcomes[name]}" for name in ("inserted", "confirmed", "forgotten", "rejected"))
    home.log(f"capture {after.agent} session={after.id} backend={after.backend} {counts}")
    if outcomes["inserted"] or outcomes["confirmed"]:
        registry.call("somtum_memories_stored", project=project)
    return after
