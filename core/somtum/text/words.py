"""Text as search terms, the way that programmers type it.

`getUserName`, `user_name` and `src/user.py` give their parts and their whole. Case, accents, and English
and Russian endings are dropped. Scripts that are written without spaces give overlapping pairs of characters.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from somtum.text import word_lists

Role = Literal["word", "whole", "pair", "vague", "common", "character"]
"""A `whole` joins the parts of a name. A `vague` word is in any task. A `common` word, or one `character` of
many, is not looked for unless it is all that was asked."""


class Term(NamedTuple):
    text: str
    role: Role


_LONGEST = 200
"""A longer run without a space is data, and only its beginning is read."""

_THAI_LETTER = (
    "[\u0e40-\u0e44\u0ec0-\u0ec4]?[\u0e01-\u0e2e\u0e81-\u0eae][\u0e30-\u0e3a\u0e47-\u0e4e\u0eb0-\u0ebc\u0ec8-\u0ecd]*"
)
UNSPACED_LETTER = (
    f"{_THAI_LETTER}|[\u1000-\u102a][\u102b-\u103e]*|[\u1780-\u17b3][\u17b4-\u17d3]*"
    "|[\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f]"
)
_GRAMMAR = frozenset("的了是吗呢吧啊我你您他她它们們这這那个個么麼什请請和与與把很也就都")
# `\w` leaves out the marks that are vowels in Indic scripts.
_LETTER = r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])"
_NAME = rf"{_LETTER}+(?:(?:[-./\\:@]|_+|::){_LETTER}+)*(?:(?<=[A-Za-z])(?:\+\+|#)(?!\w))?"
_PART = re.compile(r"\d+(?:\.\d+)+|[^-./\\:@_]+")
_HUMP = re.compile(
    r"(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=\d{3})"
)
_APOSTROPHE = re.compile(r"(?<=\w)['’](?:s\b|(?=(?:t|d|m|ll|re|ve)\b))", re.IGNORECASE)
_ACCENTS = dict.fromkeys([*range(0x300, 0x370), *range(0x591, 0x5BE), *range(0x64B, 0x660)]) | str.maketrans(
    "øØłŁđĐı", "oOlLdDi"
)
_pattern = cache(re.compile)


def terms(text: str) -> list[Term]:
    return [term for chunk in text.split() for term in _of_chunk(chunk)]


def query(text: str) -> list[Term]:
    """The distinct terms to look for. A text of common words alone stands for those words."""
    found = dict.fromkeys(terms(text))
    telling = [term for term in found if term.role not in ("common", "character")]
    return telling or [term for term in found if term.role == "common"]


def says_something(text: str) -> bool:
    """Not so "yes", "go ahead" or "try again"."""
    roles = [term.role for term in set(terms(text))]
    return "word" in roles or "whole" in roles or "pair" in roles or roles.count("vague") >= 3


def implied(text: str) -> str:
    """What the tools that a text names are for: `vitest` implies "test runner"."""
    purposes = _purposes()
    return " ".join(dict.fromkeys(purposes[term.text] for term in terms(text) if term.text in purposes))


def is_english(text: str) -> bool:
    """Code counts as English. In doubt, so does any text in Latin letters."""
    if not text.isascii():
        letters = [character for character in text if character.isalpha()]
        # One letter of an unspaced script says as much as two Latin ones.
        if sum(letter > "\u024f" for letter in letters) * 3 > len(letters):
            return False
    # A word that stands alone has one term. The `de` of an address does not count.
    alone = {found[0].text for found in map(_of_chunk, text.split()) if len(found) == 1}
    foreign = len(alone & word_lists.FOREIGN)
    return foreign < 2 or foreign <= len(alone & word_lists.COMMON)


def key(term: str) -> int:
    """The number by which the index knows a term."""
    return zlib.crc32(term.encode(errors="replace"))


def english_keys(lower: list[str]) -> list[int]:
    """The keys of plain English words. For many that are seen only once, it is far quicker than `terms`."""
    return [zlib.crc32(stem.encode()) for stem in _stemmer("english").stemWords(lower)]


@lru_cache(maxsize=20_000)
def _of_chunk(chunk: str) -> tuple[Term, ...]:
    if chunk.isascii():
        return tuple(_spaced(chunk))
    plain = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", chunk).translate(_ACCENTS))
    pieces = _pattern(f"((?:{UNSPACED_LETTER})+)").split(plain)
    return tuple(term for n, piece in enumerate(pieces) for term in (_unspaced if n % 2 else _spaced)(piece))


def _spaced(text: str) -> Iterator[Term]:
    for name in _pattern(_NAME).findall(_APOSTROPHE.sub("", text)):
        pieces = _PART.findall(name[:_LONGEST])
        for piece in pieces:
            humps = _HUMP.split(piece)
            yield from map(_word, humps)
            if humps[1:]:
                yield _whole(humps)
        if pieces[1:]:
            yield _whole(pieces)
            # A path also answers to its file's name, and `module.some_name` to `some_name`.
            inner = [re.split(r"[/\\]", name)[-1], *re.split(r"[./\\:@]", name)]
            for each in dict.fromkeys(inner):
                if each != name and (parts := _PART.findall(each))[1:]:
                    yield _whole(parts)


@lru_cache(maxsize=20_000)
def _word(text: str) -> Term:
    lower = text.casefold()
    if lower in word_lists.COMMON or lower in word_lists.FOREIGN:
        return Term(lower, "common")
    stem = _stem(lower)
    return Term(stem, "vague" if stem in _vague() or (stem.isdigit() and not stem[1:]) else "word")


def _whole(parts: list[str]) -> Term:
    """Spelt alike for `userName`, `user_name` and `username`."""
    return Term(_stem("".join(parts).casefold()), "whole")


def _unspaced(run: str) -> Iterator[Term]:
    """A Thai letter is taken with its vowels and tone, so that words which differ in a mark share no pair."""
    letters = _pattern(UNSPACED_LETTER).findall(run)
    for letter in letters:
        yield Term(letter, "character" if letters[1:] else "common" if _is_grammar(letter) else "word")
    for first, second in pairwise(letters):
        yield Term(first + second, "common" if _is_grammar(first) or _is_grammar(second) else "pair")


def _is_grammar(letter: str) -> bool:
    return letter in _GRAMMAR or "\u3041" <= letter <= "\u3096"


def _stem(word: str) -> str:
    language = "russian" if "а" <= word[:1] <= "я" else "english"
    return _stemmer(language).stemWord(word)  # type: ignore[no-any-return]


@cache
def _vague() -> frozenset[str]:
    return frozenset(map(_stem, word_lists.VAGUE))


@cache
def _purposes() -> dict[str, str]:
    return {_stem(tool): purpose for purpose, tools in word_lists.TOOLS.items() for tool in tools.split()}


@cache
def _stemmer(language: str) -> Any:
    import snowballstemmer  # It uses PyStemmer, which is much quicker, wherever that is installed.

    return snowballstemmer.stemmer(language)
