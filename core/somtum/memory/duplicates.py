"""Detect duplicate memories. In doubt two are distinct: a wrong merge loses a fact."""

import re

from somtum.model import Memory
from somtum.text import fingerprints

_SYMBOLS = re.compile(r"\d+(?:[.,:/]\d+)+|(?<!\w)-\d+|(?<=\w)(?:\+\+|#)|[<>!=]=|(?<= )[<>](?= )|(?<!\w)--?[A-Za-z]\b")
_PUNCTUATION = re.compile(r"[!-/:-@\[-^`{-~]")
_TURNS_THE_SENSE = set(fingerprints.stems("no not never t dont cant without except unless only before after instead"))


def is_duplicate(first: Memory, second: Memory) -> bool:
    if not fingerprints.of_title(first.title) & fingerprints.of_title(second.title):
        return False
    if not first.body or not second.body:
        return not _symbols_differ(first.title, second.title)
    if _symbols_differ(f"{first.title}\n{first.body}", f"{second.title}\n{second.body}"):
        return False
    return bool(fingerprints.of_title(first.body) & fingerprints.of_title(second.body)) or _near(
        first.body, second.body
    )


def _symbols_differ(first: str, second: str) -> bool:
    """Punctuation can be the whole point: 1.5 s or 15 s, C or C++. Not so in a text retyped without any."""
    fewer, more = sorted(len(_PUNCTUATION.findall(text)) for text in (first, second))
    if fewer == 0 and more > 2:
        return False
    return _SYMBOLS.findall(first) != _SYMBOLS.findall(second)


def _near(first: str, second: str) -> bool:
    """One is the other with a few words added, none of them a number or a negation."""
    shorter, longer = sorted((fingerprints.stems(first), fingerprints.stems(second)), key=len)
    position, extra = 0, []
    for word in longer:
        if position < len(shorter) and word == shorter[position]:
            position += 1
        else:
            extra.append(word)
    harmless = not any(word in _TURNS_THE_SENSE or any(map(str.isdigit, word)) for word in extra)
    return position == len(shorter) and len(extra) <= len(longer) / 4 and harmless
