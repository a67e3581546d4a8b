"""Cache a finished session's answers."""

import re
from collections.abc import Iterable
from pathlib import Path

from somtum.features.prompt_cache import exchanges, freshness, questions
from somtum.features.prompt_cache.exchanges import Exchange
from somtum.features.prompt_cache.lookup import MAX_CHARS
from somtum.hookspecs import Project
from somtum.memory import file_refs
from somtum.model import SessionEnd, Turn
from somtum.projects import file_paths
from somtum.store import answers, ledger
from somtum.store.answers import Answer
from somtum.text.redaction import redact

MAX_FILES = 50

_LEAVES_THE_PROJECT = re.compile(r"""(?:^|[\s"'=])(?:[/~]|[A-Za-z]:[/\\])|\.\.(?:[/\\\s"']|$)""")


def keep(event: SessionEnd, project: Project, turns: Iterable[Turn]) -> None:
    for exchange in exchanges.of(turns):
        if not questions.is_self_contained(exchange.prompt.text):
            continue
        branch = exchange.prompt.branch or event.branch
        key = questions.key(exchange.prompt.text, event.directory, branch)
        if exchange.reply and exchange.doubted:  # The doubted answer may itself have come from the cache.
            answers.withdraw(project.id, key, exchange.reply.at)
        elif exchange.cacheable and (exchange.reply or not event.compacting):
            answer = _answer(exchange, key, branch, event, project)
            if answer and not freshness.stale_reason(answer, project):
                added = (item.at for item in ledger.session_items(event.agent, event.session))
                answers.put(project.id, answer, min([exchange.since, *added]))


def _answer(exchange: Exchange, key: str, branch: str | None, event: SessionEnd, project: Project) -> Answer | None:
    settings, question = project.settings, exchange.prompt.text.strip()
    searches = [turn for turn in exchange.looked if turn.action == "search"]
    asked = (turn.text.replace(str(project.root), ".") for turn in searches if turn.kind == "call")
    files = _hashes(exchange, event.directory, project)
    if not files or any(map(_LEAVES_THE_PROJECT.search, asked)) or redact(question, settings) != question:
        return None
    return Answer(
        key=key,
        at=exchange.prose[-1].at,
        question=question,
        text=redact(exchange.answer, settings)[:MAX_CHARS],
        agent=event.agent,
        root=str(project.root),
        branch=branch,
        files=files,
        searches=tuple(sorted(freshness.mentions("\n".join(turn.text for turn in searches)))) if searches else (),
        since=exchange.since,
    )


def _hashes(exchange: Exchange, directory: str, project: Project) -> dict[str, str] | None:
    """None unless each file is known to be as it was when the agent read it."""
    paths = {path for turn in exchange.looked if turn.action == "read" for path in turn.paths}
    hashes: dict[str, str] = {}
    for path in paths if len(paths) <= MAX_FILES else ():
        name = file_paths.name_of(path, directory, project.root)
        if name is None or file_paths.is_excluded(name, project.settings) or not _is_hashable(project.root / name):
            return None
        # Hashed first, so that a change in between is caught by its time.
        hashes[name] = file_refs.content_hash(project.root / name) or ""
        if not freshness.untouched(project.root / name, exchange.since):
            return None
    return hashes


def _is_hashable(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= file_refs.MAX_HASHED_BYTES
