"""Hashes by which a fact is known again, whatever its case, punctuation and word endings.

Word order and negations count: "pnpm, not npm" is not "npm, not pnpm".
"""

import re
import unicodedata
from functools import lru_cache

from somtum.kit.jsonl import identity
from somtum.model import Memory

_SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027\u3001-\u3003\u300a-\u300f]+")
_FILLER = {"a", "an", "the", "please"}
_ENDING = re.compile(r"(?:ing|ed|e|s)$")
_MIN_QUOTE_WORDS = 3


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Strips endings until none is left, so that any two forms meet. A word with no vowel, like https, is a name."""
    while (ending := _ENDING.search(word)) and re.search("[aeiouy]", word[: ending.start()]):
        word = word[: ending.start()]
    return re.sub(r"([a-z])\1$", r"\1", word).replace("y", "i")


def _words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(unicodedata.normalize("NFKC", text).casefold()) if word]


def stems(text: str) -> list[str]:
    return [_stem(word) if len(word) < 40 else word for word in _words(text) if word not in _FILLER]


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
