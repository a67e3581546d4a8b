"""Hide private text across turns: in all the parts of one message, and wherever the session repeats it later."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

from msgspec.structs import replace

from somtum.model import Turn
from somtum.text import private
from somtum.text.redaction import MARK, secrets_in

T = TypeVar("T")
_FROM_THE_USER = ("prompt", "relayed")
_FEW_WORDS = 12
_MAX_SEARCHED = 300
"""So many values are found inside other words too. More would take too long."""
_TOKEN = r"[^\s\"'`=:,;()<>\[\]{}，。：；、]+"
_WORD = r"\w(?:[\w.-]*\w)?"


class Hider:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._words: set[str] = set()
        """Hidden only where they stand alone."""
        self._longest_first: list[str] = []

    @property
    def knows_text(self) -> bool:
        """If so, the session cannot be read on from a bookmark, which holds no text."""
        return bool(self._values or self._words)

    def hidden(self, records: Iterable[T]) -> Iterator[T | Turn]:
        message: list[Turn] = []
        for record in records:
            # An agent may cut one message into several turns, which then have one time.
            if message and not (isinstance(record, Turn) and record.at == message[0].at and record.kind != "prose"):
                yield from self._message(message)
                message = []
            if not isinstance(record, Turn):
                yield record
            elif message or record.kind in _FROM_THE_USER:
                message.append(record)
            else:
                yield self._without_repeats(record) if self.knows_text else record
        yield from self._message(message)

    def _message(self, parts: list[Turn]) -> Iterator[Turn]:
        whole = "\n".join(part.text for part in parts)
        spans = private.spans(whole)
        for start, end in spans:
            self._learn(private.without_tags(whole[start:end]))
        offset = first = 0
        for part in parts:
            end, pieces, kept = offset + len(part.text), [], offset
            while first < len(spans) and spans[first][0] < end:
                if spans[first][1] > offset:
                    pieces += [whole[kept : max(spans[first][0], kept)], MARK]
                    kept = min(spans[first][1], end)
                if spans[first][1] > end:
                    break
                first += 1
            turn = replace(part, text="".join(pieces) + whole[kept:end]) if pieces else part
            yield self._without_repeats(turn) if self.knows_text else turn
            if turn.kind == "prompt":
                self._add(filter(_is_distinctive, (secret.rstrip("!?.") for secret in secrets_in(turn.text))))
            offset = end + 1

    def _learn(self, text: str) -> None:
        """Of a long text, only what looks like a value. Its plain words would hide half of the session."""
        tokens = [token.strip(".!?") for token in re.findall(_TOKEN, text)]
        lines = (line.strip() for line in text.splitlines())
        self._add([*filter(_is_distinctive, tokens), *(line for line in lines if len(line) >= 12)])
        assigned = re.findall(r"(?m)(?:[=:]|\bis) *[\"']?(\w{3,80})[\"'.,;]*$", text)
        words = re.findall(_WORD, text) if len(tokens) <= _FEW_WORDS else assigned
        self._words.update(word for word in words if len(word) >= 3 and word.lower() not in _plain_words())

    def _add(self, values: Iterable[str]) -> None:
        for value in values:
            if len(self._values) < _MAX_SEARCHED:
                self._values.add(value)
            else:
                self._words.update(filter(_is_distinctive, re.findall(_WORD, value)))
        self._longest_first = sorted(self._values, key=lambda value: (-len(value), value))

    def _without_repeats(self, turn: Turn) -> Turn:
        def clean(text: str) -> str:
            for value in self._longest_first:
                text = text.replace(value, MARK)
            # A word that the user types again in the open is not private there.
            if not self._words or (turn.kind == "prompt"):
                return text
            return re.sub(_WORD, self._word, text)

        return replace(turn, text=clean(turn.text), command=clean(turn.command), paths=tuple(map(clean, turn.paths)))

    def _word(self, word: re.Match[str]) -> str:
        return MARK if word[0] in self._words or not self._words.isdisjoint(re.split("[._-]", word[0])) else word[0]


def _is_distinctive(token: str) -> bool:
    """Not a plain word, nor a small number."""
    return len(token) >= 6 and bool(re.search(r"[\d_@#$%^&*+!/\\]|\w\.\w|[a-z][A-Z]", token))


@cache
def _plain_words() -> frozenset[str]:
    from somtum.text.word_lists import COMMON

    return COMMON | {"password", "token", "key", "secret", "user", "host", "redacted"}
