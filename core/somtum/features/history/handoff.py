"""Choose the session to hand off, and keep its note until the next agent takes it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum.config import home
from somtum.features.history import indexing, lookup, note
from somtum.features.history.continuing import asks_to_continue
from somtum.features.history.plugin import NOTE, PENDING_SECONDS, is_on, pending_file
from somtum.features.history.sharing import Allowed
from somtum.git import checkout
from somtum.hookspecs import Project
from somtum.kit import fence, files
from somtum.model import Addition, Event, SomtumError, Transcript
from somtum.sessions import archive, queue, titles
from somtum.sessions.archive import Content
from somtum.sessions.digest import Line
from somtum.store import history, ledger
from somtum.store.history import Session
from somtum.text import words

_MAX_CHAIN = 5


class Handoff(Struct, frozen=True):
    session: Session
    note: str

    @property
    def text(self) -> str:
        """Fenced, so that it is not captured or indexed wherever it is pasted."""
        return fence.wrap(NOTE.name, NOTE.note, fence.defuse(self.note))

    def addition(self) -> Addition:
        agent, id = self.session.agent, self.session.id
        return Addition(section=NOTE, key=f"{NOTE.name}:{agent}:{id}", text=self.note, label=f"hand-off from {agent}")


def _anyone(session: Session) -> bool:
    return True


def candidates(project: Project) -> list[indexing.Job]:
    """The project's sessions, stored or not, by when they may last have been active."""
    indexing.tidy(project)
    jobs = {(job.transcript.agent, job.transcript.session): job for job in indexing.transcripts(project)}
    for each in lookup.sessions(project.id):
        transcript = Transcript(agent=each.agent, session=each.id, path=Path(each.path), directory=each.directory)
        job = jobs.get((each.agent, each.id)) or indexing.Job(project, transcript, each.at, each.version)
        jobs[each.agent, each.id] = replace(job, modified_at=each.at) if job.version == each.version else job
    return sorted(jobs.values(), key=lambda job: -job.modified_at)


def _read(job: indexing.Job) -> tuple[Session, Content] | None:
    if archive.is_barred(job.transcript.agent, job.transcript.session):
        return None
    try:
        session, content = archive.read(job.project, job.transcript, job.branch)
    except OSError as error:
        home.log_failure(f"in session {job.transcript.session}", error)
        return None
    return (session, content) if content.lines else None


def latest(project: Project, asker: Event | None = None, allowed: Allowed = _anyone) -> Handoff | None:
    """Of this work tree, the asker's own aside. None if that one is not allowed: an older one would mislead."""
    jobs, best = candidates(project), None
    for job in jobs:
        each = job.transcript
        if best and job.modified_at <= best[0].at:  # Opening a session may touch its transcript and add no turn.
            break
        is_own = asker and (asker.agent, asker.session) == (each.agent, each.session)
        if is_own or not in_tree(each.directory, project):
            continue
        if (read := _read(job)) and _holds_work(read[1]) and (not best or read[0].at > best[0].at):
            best = read
    return _built(project, *best, jobs, allowed) if best and allowed(best[0]) else None


def in_tree(directory: str | None, project: Project) -> bool:
    found = checkout.find(directory or "")
    return bool(directory) and (found.root if found else Path(directory or "").resolve()) == project.root


def _holds_work(content: Content) -> bool:
    """False for a session with only a greeting, or a "continue" that a usage limit refused."""
    asked = (line.text[:500] for line in content.lines if titles.is_request(line))
    return any(line.role in ("ran", "edited") for line in content.lines) or any(
        words.says_something(text) and not asks_to_continue(text) for text in asked
    )


def named(project: Project, id: str, allowed: Allowed = _anyone) -> Handoff:
    jobs = candidates(project)
    read = _read(lookup.by_id(id, ((job.transcript.session, job) for job in jobs)))
    if not read or not allowed(read[0]):
        raise SomtumError("Nothing of that session can be handed off: it is empty, too old, erased or withheld.")
    return _built(project, *read, jobs, allowed)


def _built(project: Project, session: Session, content: Content, jobs: list[indexing.Job], allowed: Allowed) -> Handoff:
    remarks = []
    if (now := checkout.branch_at(str(project.root))) and now != session.branch:
        remarks.append(f"The work tree is now on {now[:100]}.")
    if is_on(project.settings) and sum(len(line.text) for line in content.lines) > 3 * note.TOKENS:
        remarks.append(f"Somtum's history tool reads its turns, 1 to {session.length}, in full.")
    return Handoff(session, note.build(session, content, _inherited_goal(session, jobs, allowed), remarks))


def _inherited_goal(session: Session, jobs: list[indexing.Job], allowed: Allowed) -> Line | None:
    """A session that began with a hand-off has the goal of the one before it."""
    by_key, goal = {f"{NOTE.name}:{job.transcript.agent}:{job.transcript.session}": job for job in jobs}, None
    for _ in range(_MAX_CHAIN):
        given = (by_key.get(item.key) for item in ledger.session_items(session.agent, session.id) if not item.dropped)
        if not (job := next(filter(None, given), None)) or not (read := _read(job)) or not allowed(read[0]):
            break
        session, content = read
        goal = content.lines[titles.first_request(content.lines) or 0]
    return goal


def recent(project: Project, asker: Event, allowed: Allowed, since: float) -> Session | None:
    """Like `latest`, from what is known without reading a transcript."""
    found = [each for each in history.listed(project.id, since) if each.length and each.root == str(project.root)]
    for job in indexing.transcripts(project, only_hooked=True):
        each = job.transcript
        if job.modified_at >= since and in_tree(each.directory, project):
            session = archive.session_for(project, each)
            found.append(replace(session, at=job.modified_at, branch=job.branch or session.branch))
    others = (each for each in found if (each.agent, each.id) != (asker.agent, asker.session))
    kept = (each for each in sorted(others, key=lambda each: -each.at) if not archive.is_barred(each.agent, each.id))
    best = next(kept, None)
    return best if best and allowed(archive.with_routes(best, None)) else None


@contextmanager
def pending(project: Project, agent: str, handoff: Handoff) -> Iterator[Path]:
    """While this lasts, the agent's next new session in this work tree gets the note.

    It waits in a file until then, since a hook has no time to read a huge transcript.
    """
    path = pending_file(agent, project)
    home.folder(path.parent.name)
    files.write_atomically(path, msgspec.json.encode(handoff))
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def take_pending(event: Event, project: Project) -> Handoff | None:
    """Once. A session that was open before the user asked is not the one that is meant."""
    path = pending_file(event.agent, project)
    if not (stamp := files.stamp(path)) or stamp[0] / 1e9 < time.time() - PENDING_SECONDS:
        return None
    if (opened := queue.opened_at(event.agent, event.session)) and opened < stamp[0] / 1e9:
        return None
    try:
        handoff = msgspec.json.decode(path.read_bytes(), type=Handoff)
        path.unlink()
    except FileNotFoundError:  # Another hook has it.
        return None
    return handoff
