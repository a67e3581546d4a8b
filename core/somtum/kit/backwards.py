"""Read a transcript from its end, and only as far as a hook needs."""

import os
from collections.abc import Iterator
from typing import IO

_BLOCK_BYTES = 8192
_FIRST_BYTES = 300_000
_MAX_BYTES = 4_000_000
_read_to: dict[str, int] = {}


def lines(file: IO[bytes], end: int) -> Iterator[bytes]:
    """The lines before this offset, last first."""
    rest, size = b"", _BLOCK_BYTES
    while end:
        start = file.seek(max(end - size, 0))
        rest, *whole = (file.read(end - start) + rest).split(b"\n")
        yield from reversed(whole)
        end, size = start, min(size * 2, _MAX_BYTES)
    yield rest


def new_lines(file: IO[bytes], marker: bytes) -> Iterator[tuple[int, bytes]]:
    """The lines with the marker that this process has not had yet, last first, each with its offset.

    The first call for a file looks only near its end.
    """
    size = file.seek(0, os.SEEK_END)
    start = file.seek(min(max(_read_to.get(file.name, size - _FIRST_BYTES), size - _MAX_BYTES, 0), size))
    new = file.read(size - start)
    end = new.rfind(b"\n") + 1  # The agent may still be writing the line after that.
    _read_to[file.name] = start + end
    while (found := new.rfind(marker, 0, end)) >= 0:
        end = new.rfind(b"\n", 0, found) + 1
        yield start + end, new[end : new.index(b"\n", found)]
