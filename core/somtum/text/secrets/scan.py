"""A text that is being searched for secrets."""

import re
from functools import cache

Span = tuple[int, int]


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, since a hook needs few of them."""
    return re.compile(source)


class Scan:
    def __init__(self, text: str) -> None:
        self.text = text
        self.ascii = text.encode("ascii", "replace")
        self.lower = self.ascii.lower().decode()
        """It has the same positions as the text."""

    def places(self, *words: str) -> list[int]:
        """Where each of these words, given in lower case, starts."""
        lower = self.lower
        found = []
        for word in words:
            if word in lower:
                place = -1
                while (place := lower.find(word, place + 1)) >= 0:
                    found.append(place)
        return found

    def line_before(self, place: int, most: int = 300) -> str:
        """A line that ends in a backslash goes on."""
        before = self.text[max(place - most, 0) : place]
        return before.replace("\\\n", "  ").rpartition("\n")[2]
