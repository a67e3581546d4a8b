"""Split a finished session into questions and answers, and cache those that can be given again."""

import math
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from somtum.features.prompt_cache import freshness, questions
from somtum.features.prompt_cache.lookup import MAX_CHARS
from somtum.hookspecs import Project
from somtum.kit import fence
from somtum.memory import file_refs
from somtum.model import SessionEnd, Turn
from somtum.projects import file_paths
from somtum.store import cached_answers, ledger
from somtum.store.cached_answers import Answer
from somtum.text.redaction import redact

_CUT_SHORT = re.compile(r"interrupted|aborted|cancell?ed|api error|limit reached", re.IGNORECASE)
_NOTICE_CHARS = 200
_SHORTEST_WITH_A_QUESTION = 400
MAX_FILES = 50

_LEAVES_THE_PROJECT = re.compile(r"""(?:^|[\s"'=])(?:[/~]|[A-Za-z]:[/\\])|\.\.(?:[/\\\s"']|$)""")


class Exchange(Struct, kw_only=True):
    prompt: Turn
    opening: bool
    """Nothing was asked before it in its session."""
    since: float
    """When its session began."""
    looked: list[Turn]
    """The session's reads and searches so far, since an answer may rest on any."""
    pure: bool
    """Its session has so far only looked and answered. After an edit or a command, an answer may rest on that."""
    prose: list[Turn] = []
    """What the agent said after its last look."""
    read: bool = False
    reply: Turn | None = None
    """The user's next prompt."""

    @property
    def answer(self) -> str:
        return fence.split("\n\n".join(turn.text for turn in self.prose))[0].strip()

    @property
    def until(self) -> float:
        return self.reply.at if self.reply else math.inf

    @property
    def doubted(self) -> bool:
        return self.reply is not None and questions.casts_doubt(self.reply.text)

    @property
    def cacheable(self) -> bool:
        if not (self.pure and self.read and questions.is_self_contained(self.prompt.text)) or self.doubted:
            return False
        answer = self.answer
        asks_back = answer.endswith("?") and len(answer) < _SHORTEST_WITH_A_QUESTION
        finished = bool(answer) and not answer.endswith(":") and not asks_back
        return finished and (self.opening or questions.names_its_subject(self.prompt.text))


def _exchanges(turns: Iterable[Turn]) -> Iterator[Exchange]:
    now: Exchange | None = None
    early = False
    for turn in turns:
        if turn.kind in ("prompt", "relayed") and not turn.subagent:
            if now:
                now.reply = turn
                yield now
            now = _following(now, turn, pure=not early)
        elif now:
            _extend(now, turn)
        else:
            early |= turn.kind in ("call", "result")
    if now:
        yield now


def _following(before: Exchange | None, prompt: Turn, *, pure: bool) -> Exchange:
    if before is None:
        return Exchange(prompt=prompt, opening=True, since=prompt.at, looked=[], pure=pure)
    # A prompt that comes before the last one was answered is answered together with it.
    pure = before.pure and bool(before.prose)
    return Exchange(
        prompt=prompt, opening=False, since=before.since, looked=before.looked[:] if pure else [], pure=pure
    )


def _extend(exchange: Exchange, turn: Turn) -> None:
    if not exchange.pure or (turn.action == "plan" and not turn.subagent):
        return
    if turn.subagent or turn.withheld or (turn.kind == "boilerplate" and _CUT_SHORT.search(turn.text[:_NOTICE_CHARS])):
        exchange.pure = False
    elif turn.kind == "prose":
        exchange.prose.append(turn)
    elif turn.kind in ("call", "result"):
        exchange.pure = not turn.failed and (turn.action == "search" or (turn.action == "read" and bool(turn.paths)))
        exchange.prose.clear()
        exchange.looked.append(turn)
        exchange.read |= turn.kind == "result" and turn.action == "read"


def keep(event: SessionEnd, project: Project, turns: Iterable[Turn]) -> None:
    for exchange in _exchanges(turns):
        if exchange.prompt.withheld:  # It may have been cached before it was taken back.
            _withdraw(exchange, project)
        if exchange.prompt.withheld or not questions.is_self_contained(exchange.prompt.text):
            continue
        branch = exchange.prompt.branch or event.branch
        key = questions.key(exchange.prompt.text, event.directory, branch)
        if exchange.reply and exchange.doubted:  # The doubted answer may itself have come from the cache.
            cached_answers.withdraw(project.id, key, exchange.reply.at)
        elif exchange.cacheable and (exchange.reply or not event.compacting):
            answer = _answer(exchange, key, branch, event, project)
            if answer and not freshness.stale_reason(answer, project):
                added = (item.at for item in ledger.session_items(event.agent, event.session))
                cached_answers.put(project.id, answer, min([exchange.since, *added]))


def _withdraw(exchange: Exchange, project: Project) -> None:
    for answer in cached_answers.listed(project.id):
        if answer.since == exchange.since and exchange.prompt.at <= answer.at <= exchange.until:
            cached_answers.withdraw(project.id, answer.key, time.time())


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
