"""Run one extraction request for a session. The transaction that stores its memories also moves the cursor."""

import time
from collections import Counter
from functools import partial

from msgspec.structs import replace

from somtum.config import home
from somtum.features.capture import batches, extraction, reasons
from somtum.features.capture.verification import Context, Extraction
from somtum.hookspecs import Project
from somtum.llm import budget, payers, small_contexts
from somtum.memory import linked, transaction, write
from somtum.model import Call, Event, SomtumError
from somtum.sessions import turns
from somtum.store import database, ledger, memories, rejections, stored_sessions, stored_turns
from somtum.store.rejections import Rejection
from somtum.store.stored_sessions import Session
from somtum.store.stored_turns import State
from somtum.text import fingerprints


def purpose(session: Session) -> budget.Purpose:
    first = next(turns.waiting(session), None)
    return budget.Purpose("extraction", session.agent, session.id, first.at if first else 0)


def step(project: Project, session: Session, backend: str) -> Session:
    """Make the next request, and return the session as it then stands. Raises as `budget.complete` does."""
    settings = project.settings
    paid = backend != payers.LOCAL
    if paid and session.taken is None and batches.too_small(turns.waiting(session), settings):
        return _skipped(project, session)
    if paid:  # Before the work of making a request that cannot be sent.
        largest = small_contexts.largest_request(budget.destination(backend, project, purpose(session)))
        if largest and largest < settings.extraction.max_request_tokens:
            settings = replace(settings, extraction=replace(settings.extraction, max_request_tokens=largest))
    batch = next(batches.batches(turns.waiting(session), settings, backend, session.failures), [])
    waiting, taken = stored_turns.count_waiting(session), session.taken or 0
    most = max((settings.extraction.max_observations_per_session - taken) * len(batch) // max(waiting, 1), 1)
    context = _context(project, session, backend)
    if paid:
        known, ask = batches.known(batch, project, backend), partial(_ask, project, session, backend)
        found = extraction.by_model(batch, known, ask, most, batches.max_output(settings, session.failures), context)
    else:
        found = extraction.by_rules(batch, most, context)
    done = len(batch) == waiting
    refused = done and Rejection(cause="refused") in found.rejected
    after = replace(
        _recovered(session, backend, reasons.REJECTED["refused"] if refused else ""),
        state="captured" if done else "waiting",
        taken=None if done else taken + len(found.statements),
    )
    return _stored(project, after, len(batch), found)


def take_rules(project: Project, session: Session) -> None:
    """Store at once, for nothing, what the user stated in a session that waits. Its lines go on waiting."""
    settings, context = project.settings, _context(project, session, payers.LOCAL)
    for batch in batches.batches(turns.waiting(session), settings, payers.LOCAL):
        found = extraction.by_rules(batch, settings.extraction.max_observations_per_session, context)
        if found.statements:
            _stored(project, session, 0, replace(found, rejected=[]))
    stored_sessions.save(replace(session, rules_taken=session.version))


def _recovered(session: Session, backend: str, reason: str) -> Session:
    return replace(session, backend=backend, reason=reason, failures=0, retry_at=0, needs=0, extracted_at=time.time())


def _skipped(project: Project, session: Session) -> Session:
    settings = project.settings.extraction
    reason = f"Under {settings.min_new_tokens:,} new tokens, so no call was made."
    if not session.ended:
        with database.writing():
            _count_skip(project, session)
            return stored_sessions.save(
                replace(session, state="too_small", reason=f"{reason} They wait for the session's next capture.")
            )
    batch, most = list(turns.waiting(session)), settings.max_observations_per_session
    found = extraction.by_rules(batch, most, _context(project, session, payers.LOCAL))
    # With no bookmark, the next reading finds these lines again.
    after = replace(_recovered(session, payers.LOCAL, reason), state="too_small", bookmark=None)
    return _stored(project, after, len(batch), found)


def _count_skip(project: Project, session: Session) -> None:
    ledger.note(
        Event(agent=session.agent, session=session.id, directory=session.root), project.id, "extraction", "skipped"
    )


def _context(project: Project, session: Session, backend: str) -> Context:
    def is_forgotten(quote: str) -> bool:
        """A model rewords titles, but its quote may be the very title that was forgotten."""
        found = memories.with_fingerprints(project.id, fingerprints.of_title(quote))
        alike = [memory for memory in found if not memory.rewound]
        return bool(alike) and all(memory.deleted_at for memory in alike)

    injected = (linked.given(project, item.key) for item in ledger.session_items(session.agent, session.id))
    return Context(
        agent=session.agent,
        session=session.id,
        root=project.root,
        settings=project.settings,
        earlier=[each for each in memories.from_session(session.id) if each.project == project.id and not each.rewound],
        injected=list(filter(None, injected)),
        is_forgotten=is_forgotten,
        rewords=backend != payers.LOCAL and (session.backend == payers.LOCAL or session.rules_taken is not None),
    )


def _ask(project: Project, session: Session, backend: str, call: Call) -> str:
    try:
        return budget.complete(call, backend, project, purpose(session)).text
    except budget.OverBudgetError:
        stored_sessions.save(replace(session, needs=budget.reservation(call, backend).total))
        raise


def _stored(project: Project, after: Session, lines: int, found: Extraction) -> Session:
    skimmed = after.state == "too_small" and lines > 0
    writes, rejected = [], list(found.rejected)
    for statement in found.statements:
        try:
            writes.append(write.prepare(project, statement))
        except SomtumError:
            rejected.append(Rejection(cause="invalid"))
    outcomes: Counter[str] = Counter(rejected=len(rejected))
    with transaction.begin():
        stored_turns.advance(after, lines, State.SKIMMED if skimmed else State.EXTRACTED)
        outcomes.update(each().outcome for each in writes)
        rejected += [Rejection(cause="forgotten")] * outcomes["forgotten"]
        rejections.add(project.id, after.agent, after.id, rejected)
        if skimmed:
            _count_skip(project, after)
        stored_sessions.save(after)
    counts = " ".join(f"{name}={outcomes[name]}" for name in ("inserted", "confirmed", "forgotten", "rejected"))
    home.log(f"capture {after.agent} session={after.id} backend={after.backend if lines else payers.LOCAL} {counts}")
    return after
