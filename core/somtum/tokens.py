"""Counting tokens: exactly with tiktoken's cl100k where its vocabulary is at hand, else conservatively."""

import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from somtum import home
from somtum.kit import processes

if TYPE_CHECKING:
    from tiktoken import Encoding

VOCABULARY_FILE = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
"""tiktoken's name for cl100k in its cache."""

_PIECES = re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|\d{1,3}| {2,8}|[^\w\s]{1,2}|[\n\t_]", re.ASCII)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_CHUNK = 20_000


def estimate(text: str) -> int:
    """A count that errs on the high side and needs no vocabulary. It is all that a hook may use."""
    plain = _NOT_ASCII.sub(" ", text)
    other_bytes = sum(len(run.encode(errors="replace")) for run in _NOT_ASCII.findall(text))
    return max(len(_PIECES.findall(plain)), -(-len(plain) // 4)) + -(-other_bytes * 2 // 3)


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
        script = "import tiktoken; tiktoken.get_encoding('cl100k_base')"
        environ = {**os.environ, "TIKTOKEN_CACHE_DIR": str(folder())}
        home.folder()
        try:
            processes.run([sys.executable, "-P", "-c", script], timeout=timeout, environ=environ)
        except subprocess.TimeoutExpired:
            return False
    return exact()
