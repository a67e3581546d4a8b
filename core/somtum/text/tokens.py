"""Counting tokens: exactly with tiktoken's cl100k where its vocabulary is at hand, else conservatively."""

import math
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from somtum.config import home
from somtum.kit import processes

if TYPE_CHECKING:
    from tiktoken import Encoding

VOCABULARY_FILE = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
"""tiktoken's name for cl100k in its cache."""

_PIECES = r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,3}| (?=[^ -/:-~])|[ \t]{2,16}|[!-/:-@\[-`{-~]{1,2}\n?|\n{1,2}|[\0-\t]"
_ENGLISH = r" (?:the|and|with|that|this|you|not|it|or|when|from|are|if|by|should|your)\b"
_TOKENS_FOR_A_CHARACTER = {
    "[\u0400-\u045f]": 0.75,
    "[\xa0-\u017f\u0370-\u03ff\u0600-\u06ff\u0e00-\u0e7f\u2010-\u2027\u3000-\u30ff]": 1.2,
    "[\u0590-\u05ff\u0900-\u097f\u1e00-\u1eff\u2190-\u21ff\u2500-\u257f\u4e00-\u9fff\uac00-\ud7af]": 1.6,
}
_CHUNK = 20_000


def estimate(text: str) -> int:
    """A count that errs on the high side and needs no vocabulary. It is all that a hook may use."""
    total: float = len(re.findall(_PIECES, text)) + len(re.findall(r"[a-z](?=[A-Z\d])", text))
    # English words are mostly one token. Those of other languages take one for about every three letters.
    words = re.findall(r" [A-Za-z][a-z]{3,}", text)
    if len(re.findall(_ENGLISH, text)) * 25 < len(words):
        total += sum(map(len, words)) / 2.5 - len(words)
    other = "".join(re.findall(r"[^\x00-\x7f]+", text))
    for script, cost in _TOKENS_FOR_A_CHARACTER.items() if other else ():
        other, count = re.subn(script, "", other)
        total += count * cost
    return math.ceil(total) + len(other.encode(errors="replace"))  # Any other script may take a token a byte.


def folder() -> Path:
    return Path(os.environ.get("TIKTOKEN_CACHE_DIR") or home.path("tiktoken"))


def exact() -> bool:
    """Whether `count` is exact."""
    return (folder() / VOCABULARY_FILE).exists()


def count(text: str) -> int:
    if not exact():
        return estimate(text)
    # The encoder is quadratic, and then overflows its stack, on one enormous word.
    parts = re.split(rf"(?<!\S)(\S{{{_CHUNK},}})|(?<!\s)(\s{{{_CHUNK},}})", text) if len(text) > _CHUNK else [text]
    pieces = parts[::3] + [
        run[start : start + _CHUNK] for run in parts[1::3] + parts[2::3] if run for start in range(0, len(run), _CHUNK)
    ]
    return sum(len(_encoding().encode_ordinary(piece)) for piece in pieces)


@cache
def _encoding() -> "Encoding":
    import tiktoken

    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder())
    return tiktoken.get_encoding("cl100k_base")


def fetch_vocabulary(timeout: float = 20) -> bool:
    """Download the vocabulary if it is missing. tiktoken has no time limit of its own, so a child does it."""
    if not exact():
        home.folder()
        try:
            processes.run([sys.executable, "-P", "-m", __name__], timeout=timeout)
        except subprocess.TimeoutExpired:
            return False
    return exact()


if __name__ == "__main__":
    _encoding()
