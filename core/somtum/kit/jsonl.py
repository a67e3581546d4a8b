"""Streaming JSON Lines that an agent may still be writing."""

import re
import stat
from _blake2 import blake2b as blake2b  # It is hashlib's own. Importing that loads OpenSSL, which slows every hook.
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

T = TypeVar("T")
MAX_LINE_BYTES = 128 * 2**20
ANYTHING = msgspec.json.Decoder()
OBJECT = msgspec.json.Decoder(dict[str, Any])

# A pair is matched first, and so is an escaped backslash, so that only a true half is left for the group.
_HALF_EMOJI = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Each line, in bounded memory. One past the limit comes out empty. A half-written one is the last."""
    while line := stream.readline(MAX_LINE_BYTES):
        yield line if len(line) < MAX_LINE_BYTES else b""
        while line[-1:] != b"\n":
            if len(line) < MAX_LINE_BYTES:
                return
            line = stream.readline(MAX_LINE_BYTES)


def decode(line: bytes, decoder: "msgspec.json.Decoder[T]") -> T | None:
    """The line's value. None if it is torn, nested too deeply, or not of the decoder's type."""
    try:
        try:
            return decoder.decode(line)
        except msgspec.ValidationError:
            return None
        except ValueError:
            # JavaScript cuts strings in the middle of an emoji, and writes the half that is left.
            whole = _HALF_EMOJI.sub(lambda match: rb"\ufffd" if match[1] else match[0], line)
            return decoder.decode(whole.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None


def records(stream: IO[bytes], decoder: "msgspec.json.Decoder[T]") -> Iterator[T]:
    return (record for line in lines(stream) if (record := decode(line, decoder)) is not None)


def last_objects(path: str, marker: bytes, tail_bytes: int, end: int | None = None) -> Iterator[dict[str, Any]]:
    """The lines near a file's end, or this `end`, that hold the marker, last first. None if it cannot be read."""
    try:
        if not stat.S_ISREG((status := Path(path).stat()).st_mode):
            return
        with Path(path).open("rb") as file:
            end = status.st_size if end is None else end
            tail = file.read(end - file.seek(max(end - tail_bytes, 0)))
    except (OSError, ValueError):
        return
    yield from filter(None, (decode(line, OBJECT) for line in reversed(tail.split(b"\n")) if marker in line))


def identity(*parts: object) -> str:
    """A key for something that has no id of its own, such as a turn's time, role and text."""
    return blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=12).hexdigest()


def seconds(timestamp: object) -> float:
    """An ISO time as seconds since the epoch; local if it names no zone. 0 if there is none to read."""
    try:
        return datetime.fromisoformat(timestamp).timestamp() if isinstance(timestamp, str) else 0.0
    except (ValueError, OverflowError, OSError):
        return 0.0
