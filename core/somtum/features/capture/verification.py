"""Verify a proposed fact against the digest. Its speaker and time come from the turn that holds its quote."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import cast, get_args

from msgspec import Struct
from msgspec.structs import replace

from somtum.features.capture import prompt, speech
from somtum.features.capture.prompt import Fact
from somtum.memory import validation
from somtum.memory.write import Statement
from somtum.model import Evidence, Kind, Memory, Speaker
from somtum.projects import file_paths
from somtum.sessions.digest import Line, Role, joined
from somtum.settings import Settings
from somtum.text import excerpts, fingerprints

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
_LABEL = re.compile(rf"^(?:{'|'.join(_SPEAKERS).upper()}): ")
_LAYOUT = re.compile(r"[\s*`]")
_QUOTE_MARK = "['‘’\"“”]"
_DENIAL = re.compile(r"(?i)\b(?:never|(?:do )?not|don['’]?t)[\s*]+$")
"""A quote that starts just after one of these would show the opposite of what was said."""
_SHORTEST_QUOTE = 8
_LONGEST_QUOTE = 600
_LONGEST_BODY = 1500
_MAX_FILES = 10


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


class Verifier:
    def __init__(self, batch: Sequence[Line], known: Sequence[Memory], context: Context) -> None:
        self._context = context
        latest_first = joined(batch)[::-1]
        self._lines = [line for role in _SPEAKERS for line in latest_first if line.role == role]
        self._edited = {name for line in batch if line.role == "edited" for name in line.text.split(", ")}
        self._ids = {memory.id[: prompt.SHOWN_ID]: memory.id for memory in known}
        self._source_tokens = sum(line.stands_for for line in batch)

    def statements(self, facts: Sequence[Fact], most: int) -> list[Statement]:
        """The first `most` that hold, in the order said, each with its share of the transcript."""
        held = list(islice(filter(None, map(self._statement, facts[: 4 * most])), most))
        held.sort(key=lambda statement: statement.at or 0)
        return [replace(statement, source_tokens=self._source_tokens // len(held)) for statement in held]

    def _statement(self, fact: Fact) -> Statement | None:
        """None if its quote is not in the digest, or only echoes a memory, or if the user has forgotten it."""
        found = self._quoted(_LABEL.sub("", fact.quote.strip()))
        if found is None or not fact.title.strip():
            return None
        line, quote = found
        same = self._read_before(quote)
        if (same and same.deleted_at) or self._context.is_forgotten(quote):
            return None
        replaces, confirms = (self._ids.get((id or "")[: prompt.SHOWN_ID]) for id in (fact.replaces, fact.confirms))
        if line.role != "user" and not replaces and self._echoes_a_memory(quote):
            return None
        if same and not replaces and same.created_at.timestamp() > line.at - 1:
            reworded = self._context.rewords and not confirms and _may_reword(same, fact.title)
            replaces, confirms = (same.id, None) if reworded else (None, same.id)
        return Statement(
            title=excerpts.start(fact.title.strip(), validation.MAX_TITLE),
            body=excerpts.start(fact.body or "", _LONGEST_BODY),
            kind=cast(Kind, fact.kind) if fact.kind in get_args(Kind) else "other",
            files=self._files(fact.files or ()),
            origin="captured",
            by_user=_is_from_user(line, quote, fact.title),
            evidence=Evidence(quote[:_LONGEST_QUOTE], _SPEAKERS[line.role]),
            at=datetime.fromtimestamp(line.at, UTC),
            agent=self._context.agent,
            session=self._context.session,
            branch=line.branch,
            replaces=replaces,
            confirms=confirms,
        )

    def _quoted(self, quote: str) -> tuple[Line, str] | None:
        """The line, and the quote as it stands there. Only case, spacing, emphasis and curly quotes may differ."""
        letters = _LAYOUT.sub("", quote)
        if not 0 < len(letters) <= 5 * _LONGEST_QUOTE:
            return None
        spelt = (_QUOTE_MARK if re.match(_QUOTE_MARK, letter) else re.escape(letter) for letter in letters)
        pattern = re.compile(f"{_LAYOUT.pattern}*+".join(spelt), re.IGNORECASE)
        for line in self._lines:
            match = pattern.search(line.text)
            if match and len(match[0].encode()) >= min(_SHORTEST_QUOTE, len(line.text.rstrip(".!"))):
                denied = _DENIAL.search(line.text, max(match.start() - 20, 0), match.start())
                return line, line.text[(denied or match).start() : match.end()]
        return None

    def _read_before(self, quote: str) -> Memory | None:
        """The memory that this very passage has already given, as when `local` read it first."""
        for memory in reversed(self._context.earlier):
            if memory.evidence and (quote in memory.evidence.quote or memory.evidence.quote in quote):
                return memory
        return None

    def _echoes_a_memory(self, quote: str) -> bool:
        """An agent that repeats what it was given has confirmed nothing, and must not bring back what was forgotten."""
        said = speech.terms(quote)
        for memory in self._context.injected:
            title, whole = speech.terms(memory.title), speech.terms(f"{memory.title} {memory.body}")
            if (said and said <= whole) or (len(title) > 1 and title <= said and len(said - whole) <= len(title)):
                return True
        return False

    def _files(self, paths: Sequence[str]) -> tuple[str, ...]:
        root = self._context.root
        names = (file_paths.relative(path, root) for path in paths[:_MAX_FILES] if len(path.encode()) < 255)
        return tuple(name for name in names if name and (name in self._edited or (root / name).is_file()))


def _may_reword(memory: Memory, title: str) -> bool:
    """A model's wording takes the place of `local`'s, unless the memory has had a life of its own since."""
    untouched = not (memory.pinned or memory.history or memory.confirmations or memory.superseded_by)
    return untouched and not fingerprints.of_title(memory.title) & fingerprints.of_title(title)


def _is_from_user(line: Line, quote: str, title: str) -> bool:
    """Not so for what they only pasted, nor for a title that borrows a quote about something else."""
    return (
        line.role == "user" and quote in speech.unquoted(line.text) and bool(speech.terms(title) & speech.terms(quote))
    )
