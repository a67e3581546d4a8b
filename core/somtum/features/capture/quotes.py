"""Find a model's quote in a text. Case, spacing, emphasis and punctuation may differ, but no word or number may."""

import re
from itertools import islice

LONGEST = 600
_SHORTEST = 7
_SHORTEST_PIECE = 12
"""Bytes, on each side of an ellipsis. Shorter pieces could be picked from anywhere."""
_LONGEST_GAP = 300
_LABEL = re.compile(r"(?i)^\W*(?:user|human|relayed|agent|assistant|ran|edited|output|error|tool)\W{0,3}:")
_ELLIPSIS = re.compile(r"\.{3,}|…")
_MARKS = r"""\s*`'‘’‚"“”„«»‹›「」『』.,;:!?¡¿…()\[\]。，、；：！？（）\-‐‑‒–—―"""
# The point of 1.5 and the sign of UTC-2 are no punctuation.
_KEPT = re.compile(rf"[^{_MARKS}]|(?<=\d)[.:](?=\d)|[-‐‑‒–](?=\d)")
_DASHES = str.maketrans("‐‑‒–", "----")
_DENIAL = re.compile(r"(?i)\b(?:never|(?:do )?not|don['’]?t)[\s*]+$")
"""A quote that starts just after one of these would show the opposite of what was said."""


def _letters(text: str) -> str:
    """One character for each match of `_KEPT`, which is why İ must not become two."""
    return "".join(_KEPT.findall(text)).translate(_DASHES).replace("İ", "i").lower().replace("ς", "σ")


class Text:
    def __init__(self, text: str) -> None:
        self._text, self._letters = text, _letters(text)

    def find(self, quote: str) -> str | None:
        """The passage as it stands here, with all that an ellipsis left out."""
        if len(quote) > 5 * LONGEST:
            return None
        for spelling in dict.fromkeys((quote, _LABEL.sub("", quote))):
            if span := self._whole(_letters(spelling)) or self._in_pieces(spelling):
                first, *rest = islice(_KEPT.finditer(self._text), *span)
                denied = _DENIAL.search(self._text, max(first.start() - 20, 0), first.start())
                return self._text[(denied or first).start() : (rest or [first])[-1].end()]
        return None

    def _whole(self, letters: str) -> tuple[int, int] | None:
        long_enough = len(letters.encode()) >= _SHORTEST or letters == self._letters
        start = self._letters.find(letters) if letters and long_enough else -1
        return (start, start + len(letters)) if start >= 0 else None

    def _in_pieces(self, quote: str) -> tuple[int, int] | None:
        pieces = list(filter(None, map(_letters, _ELLIPSIS.split(quote))))
        if not pieces[1:] or any(len(piece.encode()) < _SHORTEST_PIECE for piece in pieces):
            return None
        pattern = re.escape(pieces[0]) + "".join(f"(?>.{{0,{_LONGEST_GAP}}}?{re.escape(each)})" for each in pieces[1:])
        return match.span() if (match := re.search(pattern, self._letters)) else None
