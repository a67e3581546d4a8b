"""Hashes that identify a fact whatever its case, punctuation and word endings.

Word order and negations count: "pnpm, not npm" is not "npm, not pnpm".
"""

import re
import unicodedata
from functools import lru_cache

from somtum.kit.jsonl import identity
from somtum.model import Memory

_SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~\u00a1-\u00bf\u2010-\u2027\u2190-\u21ff\u3001-\u3003\u300a-\u300f]+")
_FILLER = {"a", "an", "the", "please"}
_ENDINGS = re.compile(r"(?<=\w\w)(?:ing|ed|e|s)+$")
_NOT_PLURALS = {"https", "ftps", "wss"}
_MIN_QUOTE_WORDS = 3


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Strips endings until none is left, so that any two forms of a word meet."""
    stem = word if word in _NOT_PLURALS else _ENDINGS.sub("", word)
    return re.sub(r"([a-z])\1$", r"\1", stem).replace("y", "i")


def _words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(unicodedata.normalize("NFKC", text).casefold()) if word]


def stems(text: str) -> list[str]:
    words = _words(re.sub("(?i)https://", "http://", text))
    return [_stem(word) if len(word) < 40 else word for word in words if word not in _FILLER]


def of_title(title: str) -> set[str]:
    """Two hashes: "don't" may come back as "dont" or as "don t", and only the second keeps its stems."""
    spellings = {"".join(_words(title)) or title, "".join(stems(title)) or title}
    return {f"t{identity(spelling)}" for spelling in spellings}


def of_quote(quote: str) -> set[str]:
    words = stems(quote)
    return {f"q{identity(*words)}"} if len(words) >= _MIN_QUOTE_WORDS else set()


def of(memory: Memory) -> set[str]:
    if memory.purged:
        return set(memory.fingerprints)
    return of_title(memory.title) | of_quote(memory.evidence.quote if memory.evidence else "")


def ever(memory: Memory) -> tuple[str, ...]:
    """Of its earlier wordings too. This is what a purge keeps."""
    return tuple(sorted(of(memory).union(*(of_title(revision.title) for revision in memory.history))))
