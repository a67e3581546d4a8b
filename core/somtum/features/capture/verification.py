"""Verify a proposed fact against the digest. Its speaker and time come from the turn that holds its quote."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path, PurePosixPath
from typing import cast, get_args

from msgspec import Struct
from msgspec.structs import replace

from somtum.features.capture import local, prompt, quotes, user_words
from somtum.features.capture.answers import Fact
from somtum.features.capture.personal import is_personal
from somtum.memory import cues, validation
from somtum.memory.write import Statement
from somtum.model import Evidence, Kind, Memory, Speaker, Turn, TurnKind
from somtum.projects import file_paths
from somtum.sessions.digest import Line, Role, joined
from somtum.settings import Settings
from somtum.store import rejections
from somtum.store.rejections import Cause, Rejection
from somtum.text import excerpts, fingerprints
from somtum.text.redaction import redact

_SPEAKERS: dict[Role, Speaker] = {
    "user": "user",
    "relayed": "user",
    "agent": "agent",
    "ran": "agent",
    "edited": "agent",
    "output": "tool",
    "error": "tool",
}
"""Where several turns hold a quote, the role that comes first here said it."""
_LONGEST_BODY = 1500
_MAX_CUES = 10
_LONGEST_CUE = 200


class Context(Struct, frozen=True, kw_only=True):
    """All that extraction knows besides the turns. The defaults are those of an empty store."""

    agent: str = ""
    session: str = ""
    root: Path = Path()
    settings: Settings = Settings()
    earlier: Sequence[Memory] = ()
    """The memories that this session has already given."""
    injected: Sequence[Memory] = ()
    """The memories that this session was given."""
    is_forgotten: Callable[[str], bool] = lambda title: False
    rewords: bool = False
    """A model is now reading what `local` read before."""


class Extraction(Struct, frozen=True):
    statements: list[Statement]
    rejected: list[Rejection]


class Verifier:
    def __init__(self, batch: Sequence[Line], known: Sequence[Memory], context: Context) -> None:
        self._context = context
        latest_first = joined(batch)[::-1]
        self._lines = [line for role in _SPEAKERS for line in latest_first if line.role == role]
        self._taken_back = local.taken_back(batch)
        self._text = cache(quotes.Text)
        self._edited = {name for line in batch if line.role == "edited" for name in line.text.split(", ")}
        self._ids = {memory.id[: prompt.SHOWN_ID]: memory.id for memory in known}
        self._source_tokens = sum(line.stands_for for line in batch)

    def verify(self, facts: Sequence[Fact], most: int) -> Extraction:
        """The first `most` that hold, in the order said, each with its share of the transcript."""
        held: list[Statement] = []
        rejected: list[Rejection] = []
        for number, fact in enumerate(facts[: 4 * most + rejections.KEPT]):
            found = self._statement(fact) if len(held) < most and number < 4 * most else "over_limit"
            if isinstance(found, Statement):
                held.append(found)
            else:
                rejected.append(_rejection(found, fact.title, fact.quote, self._context))
        held.sort(key=lambda statement: statement.at or 0)
        return Extraction([replace(each, source_tokens=self._source_tokens // len(held)) for each in held], rejected)

    def _statement(self, fact: Fact) -> Statement | Cause:
        if not fact.title or not fact.quote:
            return "incomplete"
        passages = ((line, self._text(line.text).find(fact.quote)) for line in self._lines)
        line, quote = next((each for each in passages if each[1]), (None, None))
        if line is None or quote is None:
            return "no_quote"
        same = self._read_before(quote)
        if same and same.deleted_at:
            return "forgotten"
        replaces, confirms = (self._ids.get(id[: prompt.SHOWN_ID]) for id in (fact.replaces, fact.confirms))
        if line.role != "user" and not replaces and self._echoes_a_memory(quote):
            return "echo"
        said = user_words.around(quote, line.text) if line.role == "user" else []
        standing = [sentence for sentence in said if sentence not in self._taken_back]
        rule = user_words.rule(fact.title, standing) if fact.kind == "rule" else None
        not_said = fact.kind == "rule" and not rule and bool(said) and user_words.belie(fact.title, standing)
        title, body = (rule, user_words.reason(fact.body, line.text)) if rule else (fact.title, fact.body)
        kind = "decision" if fact.kind == "rule" and not rule else fact.kind
        if same and not replaces and same.created_at.timestamp() > line.at - 1:
            reworded = self._context.rewords and not confirms and _may_reword(same, title)
            replaces, confirms = (same.id, None) if reworded else (None, same.id)
        commands, errors = self._cues(fact)
        return Statement(
            title=excerpts.start(title, validation.MAX_TITLE),
            body=excerpts.start(body, _LONGEST_BODY),
            kind=cast(Kind, kind) if kind in get_args(Kind) else "other",
            files=self._files(fact.files),
            commands=commands,
            errors=errors,
            origin="captured",
            by_user=bool(rule) if fact.kind == "rule" else user_words.supports(title, standing),
            verified=bool(rule),
            held="not_said" if not_said else None,
            private=fact.personal
            or is_personal(title, *([quote, body, *said] if _SPEAKERS[line.role] == "user" else [])),
            evidence=Evidence(quote[: quotes.LONGEST], _SPEAKERS[line.role]),
            at=datetime.fromtimestamp(line.at, UTC),
            agent=self._context.agent,
            session=self._context.session,
            branch=line.branch,
            replaces=replaces,
            confirms=confirms,
        )

    def _read_before(self, quote: str) -> Memory | None:
        """The memory that this very passage has already given, as when `local` read it first."""
        for memory in reversed(self._context.earlier):
            if memory.evidence and (quote in memory.evidence.quote or memory.evidence.quote in quote):
                return memory
        return None

    def _echoes_a_memory(self, quote: str) -> bool:
        """An agent that repeats what it was given has confirmed nothing, and must not bring back what was forgotten."""
        said = user_words.terms(quote)
        for memory in self._context.injected:
            title, whole = user_words.terms(memory.title), user_words.terms(f"{memory.title} {memory.body}")
            if (said and said <= whole) or (len(title) > 1 and title <= said and len(said - whole) <= len(title)):
                return True
        return False

    def _cues(self, fact: Fact) -> tuple[tuple[str, ...], tuple[str, ...]]:
        commands, errors = (
            [cue for cue in each[:_MAX_CUES] if len(cue) <= _LONGEST_CUE] for each in (fact.commands, fact.errors)
        )
        return cues.checked(commands, errors, list(map(_as_turn, self._lines))) if commands or errors else ((), ())

    def _files(self, paths: Sequence[str]) -> tuple[str, ...]:
        """Files that exist or were edited, and folders that the session names. A folder brings a memory up often."""
        root = self._context.root

        def is_shown(name: str) -> bool:
            if name in self._edited or (root / name).is_file():
                return True
            if any(PurePosixPath(edited).is_relative_to(name) for edited in self._edited):
                return True
            named = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
            return (root / name).is_dir() and any(named.search(line.text) for line in self._lines)

        short = (path.rstrip("*") for path in paths[:_MAX_CUES] if len(path.encode()) < 255)
        return tuple(name for path in short if (name := file_paths.relative(path, root)) and is_shown(name))


def _rejection(cause: Cause, title: str, quote: str, context: Context) -> Rejection:
    """It keeps no text of what the user has forgotten, nor of a memory that may be."""
    if cause in ("forgotten", "echo") or any(context.is_forgotten(text) for text in (title, quote) if text):
        return Rejection(cause=cause)
    title, quote = (excerpts.start(redact(text, context.settings), validation.MAX_TITLE) for text in (title, quote))
    return Rejection(cause=cause, title=title, quote=quote)


def _as_turn(line: Line) -> Turn:
    kind: TurnKind = (
        "prompt" if _SPEAKERS[line.role] == "user" else "result" if _SPEAKERS[line.role] == "tool" else "prose"
    )
    return Turn(key=line.turn, at=line.at, kind=kind, text=line.text, command=line.text if line.role == "ran" else "")


def _may_reword(memory: Memory, title: str) -> bool:
    """A model's wording takes the place of `local`'s, unless the memory has had a life of its own since."""
    untouched = not (memory.pinned or memory.history or memory.confirmations or memory.superseded_by)
    return untouched and not fingerprints.of_title(memory.title) & fingerprints.of_title(title)
