"""For readers of transcripts: tool calls as turns, and going on from where the last reading stopped."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from somtum.kit import jsonl
from somtum.model import Action, Bookmark, Turn, TurnKind

S = TypeVar("S")
_BUFFER_BYTES = 2**18
_SAMPLE_BYTES = 4096
_MAKERS = ("anthropic", "openai", "openai-codex", "openai-subscription", "google")


class ToolCall(Struct, frozen=True, gc=False):
    """One call of an agent's tool, in Somtum's terms."""

    tool: str = ""
    text: str = ""
    """Its command, or else its arguments."""
    action: Action = "other"
    command: str = ""
    paths: tuple[str, ...] = ()
    whole: bool = False
    id: str = ""

    @classmethod
    def shell(cls, tool: str, command: str) -> "ToolCall":
        from somtum.kit import shell  # Counting requests does not need it.

        effect = shell.effect(command)
        return cls(tool, command, effect.action, command, effect.paths, effect.whole)

    def turn(self, key: str, at: float, kind: TurnKind, text: str, **more: Any) -> Turn:
        """This call or its result as a turn. `NO_TOOL` gives any other kind."""
        more |= {"tool": self.tool, "action": self.action, "command": self.command, "paths": self.paths}
        return Turn(key=key, at=at, kind=kind, text=text, whole=self.whole, **more)


NO_TOOL = ToolCall()


class _Position(Struct, Generic[S], array_like=True):
    offset: int
    sample: bytes
    state: S


class Tail(Generic[S]):
    """A file's lines: those after the bookmark if the file has only grown since, and otherwise all of them.

    `state` is what the reader gave to `bookmarks`, or None when reading from the start. A `.zst` file is read whole.
    """

    def __init__(self, path: Path, bookmark: bytes | None, state_type: Any) -> None:
        self._path = path
        self._stream = path.open("rb", buffering=_BUFFER_BYTES)
        self._start: list[Bookmark] = []
        self.state: S | None = None
        if not bookmark:
            return
        try:
            last = msgspec.msgpack.decode(bookmark, type=_Position[state_type])
        except msgspec.DecodeError:  # Another release wrote it.
            return
        if os.fstat(self._stream.fileno()).st_size > last.offset and self._sample(last.offset) == last.sample:
            self._start, self.state = [Bookmark(bookmark)], last.state
        else:
            self._stream.seek(0)

    def __enter__(self) -> "Tail[S]":
        return self

    def __exit__(self, *error: object) -> None:
        self._stream.close()

    def __iter__(self) -> Iterator[bytes]:
        return _decompressed(self._stream, self._path) if self._path.suffix == ".zst" else jsonl.lines(self._stream)

    def bookmarks(self, state: S | None) -> list[Bookmark]:
        """Call it after the last line, with a state that holds no text. With None, the old bookmark stays."""
        if state is None or self._path.suffix == ".zst":
            return self._start
        self._stream.seek(max((offset := self._stream.tell()) - 1, 0))
        if self._stream.read(1) != b"\n":  # The agent is still writing that line.
            return self._start
        return [Bookmark(msgspec.msgpack.encode(_Position(offset, self._sample(offset), state)))]

    def _sample(self, offset: int) -> bytes:
        """A hash of the start and the end of what was read. A rewrite that changes any length shifts the end."""
        digest = jsonl.blake2b(digest_size=8)
        for start in (0, max(offset - _SAMPLE_BYTES, 0)):
            self._stream.seek(start)
            digest.update(self._stream.read(min(offset, _SAMPLE_BYTES)))
        return digest.digest()


def model_name(provider: str, model: str) -> str:
    """A request's model. Any provider but the model's maker is part of the name, since it has prices of its own."""
    return f"{provider}/{model}" if model and provider and provider not in _MAKERS else model


def estimated_tokens(text: str) -> int:
    """About four bytes each, which needs no tokenizer."""
    return -(-len(text.encode(errors="replace")) // 4)


def lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from _decompressed(stream, path) if path.suffix == ".zst" else jsonl.lines(stream)


def _decompressed(stream: IO[bytes], path: Path) -> Iterator[bytes]:
    import zstandard

    unpacked = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
    try:
        yield from jsonl.lines(io.BufferedReader(unpacked, _BUFFER_BYTES))
    except zstandard.ZstdError as error:
        raise OSError(None, f"it is damaged ({error})", str(path)) from None
