"""Correct a slip of the fingers in a short text, where the store knows the word that was meant."""

import re
import string
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from somtum.search.index import Index
from somtum.text import words

_WORD = re.compile(r"(?<![\w./`-])[A-Za-z][a-z]{3,15}(?![\w/`-]|\.\w)")
_MAX_CHARS = 300
_MAX_UNKNOWN = 3
"""A text with more unknown words is about something else."""
_LONG = 7
"""A shorter word is too often one letter from another real word, so only the likeliest slips are tried."""


def corrected(text: str, index: Index, is_real: Callable[[str], bool]) -> str:
    """`is_real` knows words that the store does not."""
    if len(text) > _MAX_CHARS:
        return text
    terms = {word: words.terms(word)[0] for word in _WORD.findall(text)}
    typed = [word for word, term in terms.items() if term.role == "word"]
    holders = index.holders(np.array([words.key(terms[word].text) for word in typed], np.uint64))
    unknown = [word for word, held in zip(typed, holders.tolist(), strict=True) if not (held or is_real(word.lower()))]
    meant = {}
    for word in unknown if len(unknown) <= _MAX_UNKNOWN else ():
        spellings, keys = _neighbours(word.lower())
        if (holders := index.holders(keys)).any():
            meant[word] = spellings[holders.argmax()]
    return _WORD.sub(lambda match: meant.get(match[0], match[0]), text) if meant else text


@lru_cache(maxsize=1024)
def _neighbours(word: str) -> tuple[list[str], np.ndarray]:
    """The words that one slip would turn into this one, and their keys in the index. The first letter is kept."""
    spellings = []
    for start, end in ((word[:n], word[n:]) for n in range(1, len(word))):
        spellings += [start + end[1::-1] + end[2:], start + end[0] + end]
        if len(word) >= _LONG or start[-1] == end[0]:
            spellings.append(start + end[1:])
        if len(word) >= _LONG - 2:
            spellings += [start + letter + end for letter in string.ascii_lowercase]
        if len(word) >= _LONG:
            spellings += [start + letter + end[1:] for letter in string.ascii_lowercase]
    return spellings, np.array(words.english_keys(spellings), np.uint64)
