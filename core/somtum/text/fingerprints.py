"""Hashes of what a memory says. They are all that a purge keeps, so none of them may ever change.

Loose hashes ignore case, punctuation and word endings, and only find candidates: `UTC+2` and `UTC-2` have the same.
Exact hashes tell whether a text is the same.
"""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from somtum.kit.jsonl import identity
from somtum.model import Memory, Revision

_SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~\u00a1-\u00bf\u2010-\u2027\u2190-\u21ff\u3001-\u3003\u300a-\u300f]+")
_FILLER = {"a", "an", "the", "please"}
_ENDINGS = re.compile(r"(?<=\w\w)(?:ing|ed|e|s)+$")
_NOT_PLURALS = {"https", "ftps", "wss"}
_MIN_QUOTE_WORDS = 3
_MIN_SHORTENED, _MAX_SHORTENED = 4, 24
_NEGATIONS = {"not", "no", "never", "dont", "avoid", "without"}
_EXACT = "="
_SHORTER = "~"
_FIRST_WORD = re.compile(r"^[^\W\d_][^\W\d_']*(?:'[a-z]+)?(?=,? )")
_NAMED_THINGS = (
    "file|folder|directory|class|type|module|package|table|column|field|key|variable|function|method|target|branch|tag"
    "|bucket|label|header|name"
)
_STARTS_WITH_A_NAME = (
    r"(?i)(?:\w+(?<!pro)file|readme|changelog)s?\b"
    rf"|\w+ (?:is (?:the|an?|our)(?: \w+){{0,2}} )?(?:{_NAMED_THINGS})\b"
)
"""As in "Makefile is generated" or "Users is the old table". There a capital may make it another name."""
_FULL_STOP = re.compile(r"(?<=[\w)`'\"])[.。]\Z")


def normalised(text: str) -> str:
    """Without what cannot change its sense: a sentence's capital and full stop, curly apostrophes, line ends."""
    lines = unicodedata.normalize("NFC", text).strip().splitlines()
    text = _FULL_STOP.sub("", re.sub(r"(?<=\w)’(?=\w)", "'", "\n".join(line.rstrip() for line in lines)))
    if re.match(_STARTS_WITH_A_NAME, text):
        return text
    return _FIRST_WORD.sub(lambda word: word[0].lower() if word[0][1:].islower() else word[0], text)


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


def _shortened(title: str) -> set[str]:
    """The title's hash without each one of its words. To drop a "not" makes no near match."""
    words = stems(title)
    places = range(len(words)) if _MIN_SHORTENED < len(words) <= _MAX_SHORTENED else ()
    return {f"t{identity(''.join(words[:at] + words[at + 1 :]))}" for at in places if words[at] not in _NEGATIONS}


def near(title: str) -> set[str]:
    """These find a forgotten or purged memory whose title had one word more, or one fewer."""
    return _shortened(title) | {_SHORTER + each for each in of_title(title)}


def of_quote(quote: str) -> set[str]:
    words = stems(quote)
    return {f"q{identity(*words)}"} if len(words) >= _MIN_QUOTE_WORDS else set()


def of(memory: Memory) -> set[str]:
    """What the store finds it by. A forgotten memory also answers to its earlier wordings."""
    if memory.deleted_at:
        return set(ever(memory))
    return _loose(memory)


def _loose(wording: Memory | Revision) -> set[str]:
    return of_title(wording.title) | of_quote(wording.evidence.quote if wording.evidence else "")


def _exact(*parts: str) -> str:
    return _EXACT + identity(*map(normalised, parts))


def ever(memory: Memory) -> tuple[str, ...]:
    """Of its earlier wordings too. This is what a purge keeps."""
    if memory.purged:
        return memory.fingerprints
    found = {_SHORTER + each for each in _shortened(memory.title)}
    wordings: tuple[Memory | Revision, ...] = (memory, *memory.history)
    for each in wordings:
        found |= {*_loose(each), _exact("title", each.title), _exact("whole", each.title, each.body)}
        if each.evidence and of_quote(each.evidence.quote):
            found.add(_exact("quote", each.evidence.quote))
    return tuple(sorted(found))


def has_said(hashes: Collection[str], title: str, body: str = "", quote: str = "") -> bool:
    """Whether the memory with these hashes, from `ever`, had this very text or this very quote."""
    if not any(each.startswith(_EXACT) for each in hashes):
        # Release 0.1.0 purged it. The same letters are the nearest that its hashes come to the same text.
        said = (of_title(title), of_title(quote), of_quote(quote))
        return any(each and each.issubset(hashes) for each in said)
    exact = [_exact("whole", title, body), _exact("whole", title, ""), _exact("quote", quote), _exact("title", quote)]
    return any(each in hashes for each in (*exact, *([] if body else [_exact("title", title)])))
