"""Erase sessions from history for good."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from somtum import registry
from somtum.features.history import indexing, lookup
from somtum.memory import editing
from somtum.model import SomtumError, Transcript, Turn
from somtum.sessions import archive, catalog, erasing, reader
from somtum.sessions.withheld import turn_key
from somtum.store import database, history, rejections, withheld


def find(ids: Sequence[str]) -> list[Transcript]:
    """Among the stored sessions, and those that are not indexed yet."""
    known = [Transcript(agent=s.agent, session=s.id, path=Path(s.path), directory=None) for s in history.listed(None)]
    known += [job.transcript for job in indexing.transcripts(None)]
    return list(dict.fromkeys(lookup.by_id(id, ((each.session, each) for each in known)) for id in ids))


def forget(transcripts: Sequence[Transcript]) -> None:
    """Their turns also leave forks' copies, and what waits for extraction. Memories stay."""
    for each in transcripts:
        turns = {archive.session_key(each.agent, each.session)}
        if catalog.modified(each.agent, each.path):
            turns |= {turn_key(turn) for turn in reader.Reading(each.agent, each.path) if isinstance(turn, Turn)}
        with database.writing():
            if stored := history.get(each.agent, each.session):
                turns |= {piece.turn for piece in archive.unpacked(stored).pieces()}
                rejections.erase(stored.project, stored.id)
            history.delete(each.agent, each.session)
            erasing.exclude(turns)
    _erase_copies({(each.agent, each.session) for each in transcripts})


def forget_all(projects: Iterable[str]) -> None:
    """All that was said in them until now."""
    erased: set[tuple[str, str]] = set()
    with database.writing():
        for project in projects:
            erased |= {(each.agent, each.id) for each in history.listed(project)}
            withheld.all_before(project, "history", time.time())
            history.erase(project)
    _erase_copies(erased)


def _erase_copies(sessions: set[tuple[str, str]]) -> None:
    """What other features, the WAL and free pages still hold of them."""
    failures = registry.attempt("somtum_sessions_erased", sessions=sessions)[1]
    editing.scrub()
    if failures:
        raise SomtumError(f"History is erased, but {', '.join(failures)} could not erase its part. See hook.log.")
