"""Finding one session's outline: in its transcript while that lasts, and in the store afterwards."""

import time
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from somtum import config, projects, registry
from somtum.config import home
from somtum.features.usage import analysis, outlines, outlining, totals
from somtum.features.usage.analysis import Report, Subject
from somtum.features.usage.outlines import Kind, Outline
from somtum.features.usage.totals import Totals
from somtum.model import SomtumError, Transcript
from somtum.sessions import catalog, queue, reader, requests
from somtum.settings import Settings
from somtum.store import database, ledger
from somtum.store import usage as stored
from somtum.store.usage import Session
from somtum.text.phrases import Phrases

_WORK_SECONDS = 10
"""A long history is outlined over several runs of the worker, so that captures do not wait behind it."""
_TRIES = 3
_EVERY_DETAIL: tuple[Kind, ...] = ("prompt", "result", "call")


def of_path(path: Path) -> Report:
    """The report on a transcript as it is. It needs no database, and stores nothing."""
    transcript = _described(path)
    harness = registry.harness(transcript.agent)
    # A label is redacted by the patterns of every project, since finding this one's would register it.
    settings = config.load()
    patterns = {each for project in (None, *config.projects()) for each in config.load(project).privacy.redact_patterns}
    settings = replace(settings, privacy=replace(settings.privacy, redact_patterns=tuple(sorted(patterns))))
    outline = _read(transcript.agent, [transcript.path], transcript.directory, settings, None)
    children = [] if transcript.subagent else harness.subagents(transcript)
    records = (record for child in children for record in reader.Reading(harness.name, child, turns=False))
    written_at = catalog.modified(harness.name, transcript.path)
    theirs = requests.distinct(filter(None, (requests.counted(record, written_at) for record in records)))
    own = {step.key for step in outline.steps}
    subject = Subject(agent=harness.name, id=transcript.session, directory=transcript.directory, path=str(path))
    return analysis.report(subject, outline, [each for key, each in theirs.items() if key not in own], settings)


def of_session(session: Session) -> Report:
    """The report on a session that a scan has seen."""
    settings, paths = projects.settings(session.project), _paths(session)
    if paths:
        outline = _read(session.agent, paths, session.directory, settings, session.project)
    else:
        outline, _ = stored_outline(session)
    count, tokens = _large_outputs(session)
    outline = replace(outline, savings=(outline.savings[0] + count, outline.savings[1] + tokens))
    path = str(paths[-1]) if paths else None
    subject = Subject(agent=session.agent, id=session.id, directory=session.directory, path=path)
    report = analysis.report(subject, outline, stored.of_session(session.number, subagents=True), settings)
    return replace(report, overall=Totals(**totals.fields(stored.sums((), among=[session.number]))))


def stored_outline(session: Session) -> tuple[Outline, set[int]]:
    """With every request that a scan has seen, and the steps that are charged to this session."""
    kept = _kept(session) or Outline(steps=[])
    return outlines.with_requests(kept, stored.of_session(session.number, subagents=False))


def find(prefix: str, agent: str | None = None) -> Session:
    found = [session for session in stored.starting_with(prefix) if agent in (None, session.agent)]
    found = [session for session in found if session.id == prefix] or found
    if not found:
        raise SomtumError(f'No transcript or session is called "{prefix[:80]}". Try: somtum usage --by session')
    if len(found) > 1:
        names = ", ".join(session.id for session in found[:3])
        raise SomtumError(f'Several sessions start with "{prefix}", such as {names}. Give more of the id.')
    return found[0]


def latest(project: str) -> Session:
    if session := stored.latest(project):
        return session
    raise SomtumError("No agent has worked in this project yet. For other projects, try: somtum usage --by session")


def keep_outlines(sessions: Iterable[Session], seconds: float = _WORK_SECONDS) -> None:
    """Store what the reports will need once the transcripts are gone."""
    deadline = time.monotonic() + seconds
    for session in sessions:
        if time.monotonic() > deadline:
            break
        _keep_outline(session.number)


def _keep_outline(number: int) -> None:
    """Another process may have done so. No lock is held while reading, so a session that changed is read again."""
    for _ in range(_TRIES):
        if not (session := next((each for each in stored.sessions([number]) if each.outdated), None)):
            return
        try:
            outline = _to_keep(session)
        except Exception as error:  # noqa: BLE001 - a harness is a plugin
            home.log_failure(f"outlining session {session.id}", error)
            outline = None
        with database.writing():
            if stored.mark_outlined(session):
                _save(session, outline)
                return


def erase_labels(project: str, holding: Phrases | None = None) -> None:
    """Of every session, or of those in which a label holds one of the phrases."""
    with database.writing():
        stored.void_readings(project)
    for session in stored.in_project(project):
        if not (outline := _kept(session)):
            continue
        labelled: list[outlines.Item | outlines.Cause] = [*outline.items, *filter(None, [outline.cause, outline.jump])]
        if not holding or any(holding.in_text(each.source.detail) for each in labelled):
            with database.writing():
                _save(session, outlines.without_details(outline, _EVERY_DETAIL))


def erase_labels_of(sessions: Iterable[tuple[str, str]]) -> None:
    """Each is an agent and an id."""
    with database.writing():
        for agent, id in sessions:
            for session in stored.starting_with(id):
                if (session.agent, session.id) == (agent, id) and (outline := _kept(session)):
                    _save(session, outlines.without_details(outline, _EVERY_DETAIL))


def _to_keep(session: Session) -> Outline | None:
    if not (paths := _paths(session)):
        return None
    settings = projects.settings(session.project)
    children = _paths(session, subagents=True)
    outline = _read(session.agent, paths, session.directory, settings, session.project, children)
    private = queue.is_disabled(session.agent, session.id) or not settings.enabled or _was_erased(_kept(session))
    # A prompt's words are never kept: they would outlast a purged memory of them.
    outline = outlines.without_details(outline, _EVERY_DETAIL if private else ("prompt",))
    return replace(outline, steps=[replace(step, key="") for step in outline.steps])


def _was_erased(kept: Outline | None) -> bool:
    """Release 0.1 left no other trace of a reset than an outline without its labels."""
    return bool(kept and kept.items and not kept.added and not any(item.source.detail for item in kept.items))


def _save(session: Session, outline: Outline | None) -> None:
    stored.save_outline(session.number, msgspec.msgpack.encode(outline) if outline else None)


def _kept(session: Session) -> Outline | None:
    data = stored.outline(session.number)
    return msgspec.msgpack.decode(data, type=Outline) if data else None


def _paths(session: Session, *, subagents: bool = False) -> list[Path]:
    return [path for path in stored.files(session.number, subagents=subagents) if catalog.modified(session.agent, path)]


def _described(path: Path) -> Transcript:
    """A folder stands for the one transcript in it."""
    found = catalog.in_files(sorted(path.iterdir()) if path.is_dir() else [path])
    if len(found) > 1:
        raise SomtumError(f"{path} holds {len(found):,} transcripts. Name one of them.")
    if not found:
        titles = ", ".join(harness.title for harness in registry.harnesses().values())
        raise SomtumError(f"{path} is not a transcript of a known agent ({titles}). Try: somtum usage --by session")
    return found[0]


def _read(
    agent: str,
    paths: list[Path],
    directory: str | None,
    settings: Settings,
    project: str | None,
    children: Iterable[Path] = (),
) -> Outline:
    written_at = max(catalog.modified(agent, path) for path in paths)
    records = chain.from_iterable(reader.Reading(agent, path, project=project, blanks=True) for path in paths)
    theirs = chain.from_iterable(reader.Reading(agent, path, project=project, blanks=True) for path in children)
    return outlining.read(records, theirs, directory, written_at, settings)


def _large_outputs(session: Session) -> tuple[int, int]:
    """How many outputs Somtum cut short, and what that saved after previews and second reads."""
    entries = [each for each in ledger.session_entries(session.agent, session.id) if each.source == "large_outputs"]
    signs = {"withheld": 1, "added": -1, "reread": -1}
    saved = sum(signs.get(entry.kind, 0) * entry.tokens for entry in entries)
    return sum(entry.kind == "withheld" for entry in entries), saved
