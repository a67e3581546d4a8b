"""Forget the memories that were extracted from turns which the user later took back."""

from datetime import UTC, datetime
from pathlib import Path

from somtum.hookspecs import Project
from somtum.memory import transaction, write
from somtum.model import Memory
from somtum.sessions import digest, reader
from somtum.store import memories
from somtum.store.stored_sessions import Session


def forget(project: Project, session: Session) -> None:
    """One stays if a turn that stands still holds its quote, as when the user retyped the prompt."""
    learned = [each for each in memories.from_session(session.id) if each.project == project.id and _rests_on_it(each)]
    if not learned:
        return
    path = Path(session.path)
    was_taken_back = reader.taken_back(session.agent, path)
    lines = digest.joined(digest.lines(reader.Reading(session.agent, path), project.settings, session.root))
    gone = [
        each.id
        for each in learned
        if each.evidence and was_taken_back(each.created_at.timestamp())
        if not any(each.evidence.quote in line.text for line in lines)
    ]
    with transaction.begin():
        latest = filter(_rests_on_it, (write.find(project, id) for id in gone))
        transaction.save(project, [write.revised(each, deleted_at=datetime.now(UTC), rewound=True) for each in latest])


def _rests_on_it(memory: Memory) -> bool:
    """Nothing but its own turn speaks for it: nobody has said it again, kept, pinned or edited it."""
    adopted = memory.pinned or memory.reviewed_at or memory.history or memory.confirmations
    return memory.origin == "captured" and not (memory.deleted_at or adopted)
