"""Find given phrases in text, whatever their case, spacing and punctuation."""

import re
import unicodedata
from collections.abc import Iterable

from somtum.model import Memory, Revision
from somtum.text.redaction import MARK

_SHORTEST_BODY = 20
_NOT_A_WORD = re.compile(r"[\W_]+")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _spaced(folded: str) -> str:
    """Words between single spaces. Outside ASCII, where words may have none, each letter is one."""
    apart = folded if folded.isascii() else re.sub(r"[^ -~]", r" \g<0> ", folded)
    return f" {_NOT_A_WORD.sub(' ', apart).strip()} "


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._wanted: list[tuple[str, list[str]]] = []
        for phrase in set(phrases):
            # Where a secret was removed, the transcript still has it.
            pieces = [piece for piece in _folded(phrase).split(MARK) if _spaced(piece).strip()]
            if pieces:
                longest = max(_NOT_A_WORD.split(" ".join(pieces)), key=len)
                self._wanted.append((longest, list(map(_spaced, pieces))))

    @classmethod
    def of(cls, memories: Iterable[Memory], words: int | None = None) -> "Phrases":
        """Their quotes, titles and bodies, in every wording. For text that was cut short, only their first `words`."""
        memories = list(memories)
        wordings: list[Memory | Revision] = [*memories, *(each for memory in memories for each in memory.history)]
        bodies = [each.body for each in wordings if len(each.body) >= _SHORTEST_BODY]
        quotes = [each.evidence.quote for each in wordings if each.evidence]
        whole = [*(each.title for each in wordings), *bodies, *quotes]
        return cls(" ".join(phrase.split()[:words]) for phrase in whole)

    def in_text(self, text: str) -> bool:
        folded = _folded(text)
        likely = [pieces for longest, pieces in self._wanted if longest in folded]
        spaced = _spaced(folded) if likely else ""
        return any(all(piece in spaced for piece in pieces) for pieces in likely)
