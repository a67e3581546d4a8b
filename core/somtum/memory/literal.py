"""Match the very letters that were typed, whatever their case, accents or script."""

import re
import unicodedata
from itertools import groupby

from somtum.model import Memory

_ACCENTS = re.compile("[\u0300-\u036f]")


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).replace("ı", "i")


def _names(memory: Memory) -> tuple[str, ...]:
    return *memory.tags, *memory.files, *memory.commands, *memory.errors


class Query:
    def __init__(self, text: str) -> None:
        self.words = folded(text).split()
        self._phrase = " ".join(self.words)
        self._starts = [re.compile(rf"(?<![^\W_]){re.escape(word)}") for word in self.words]

    def closeness(self, title: str, rest: str) -> tuple[bool, bool, bool] | None:
        """None unless the texts hold every word. The closest match sorts first."""
        title = folded(title)
        text = f"{title}\n{folded(rest)}"
        if not self.words or not all(word in text for word in self.words):
            return None
        at_starts = all(start.search(text) for start in self._starts)
        return not at_starts, not all(word in title for word in self.words), self._phrase not in text

    def is_in(self, memory: Memory) -> bool:
        return bool(self.closeness(memory.title, "\n".join((memory.body, *_names(memory)))))

    def names_in(self, memory: Memory) -> list[str]:
        """Its tags and cues that hold a word."""
        return [name for name in _names(memory) if any(word in folded(name) for word in self.words)]

    def marked(self, text: str, length: int | None = None) -> list[tuple[str, bool]]:
        """Pieces of the text, each with whether it matches. With a `length`, about so much near the first match."""
        if not self.words:
            return [(text[:length], False)]
        letters = [folded(letter) for letter in text]
        plain, places = "".join(letters), [place for place, letter in enumerate(letters) for _ in letter]
        places.append(len(text))
        marks: set[int] = set()
        for word in self.words:
            for found in re.finditer(re.escape(word), plain):
                marks.update(range(places[found.start()], max(places[found.end()], places[found.end() - 1] + 1)))
        first = min(marks, default=0)
        start = text.find(" ", first - 30, first) + 1 or first - 30 if length and first > 60 else 0
        shown = range(start, min(len(text), start + (length or len(text))))
        runs = [("".join(text[n] for n in run), matches) for matches, run in groupby(shown, marks.__contains__)]
        return [("…", False)] * bool(start) + runs
