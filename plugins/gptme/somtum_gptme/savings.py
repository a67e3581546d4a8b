"""The outputs that gptme saved to a file in place of sending them whole."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct

from somtum import Saving
from somtum.kit import files
from somtum_gptme import folders, messages

_POINTER = re.compile(
    r"(?:\A\[(?:Stale|Large) tool output \w+ - (?P<tokens>\d{1,12}) tokens\]|^(?:\.\.\. \(|Showing |Pruned ))"
    r".{0,2000}?[Ff]ull output saved to:? (?P<path>.{1,2000}?-[0-9a-f]{8}\.txt)",
    re.MULTILINE,
)
_CHARS_PER_TOKEN = 4
"""gptme's own estimate."""


class _Row(Struct):
    saved_tokens: int
    source: str = ""
    command_info: str | None = None
    saved_path: str | None = None


_ROW = msgspec.json.Decoder(_Row)


def read(folder: Path, ancestors: list[Path]) -> Iterator[Saving]:
    """The rows of gptme's ledger, then the outputs that got a pointer and no row. Not those that a fork copied."""
    inherited = {ancestor.name for ancestor in ancestors}
    seen: set[str] = set()
    for path, saving in chain(_rows(folder), _pointers(folder)):
        conversation, _, name = path.replace("\\", "/").rpartition("/tool-outputs/")
        if not path or (name not in seen and conversation.rpartition("/")[2] not in inherited):
            seen.add(name)
            yield saving


def _rows(folder: Path) -> Iterator[tuple[str, Saving]]:
    for row in folders.records(folder / folders.SAVINGS, _ROW):
        yield row.saved_path or "", Saving(tokens=row.saved_tokens, label=row.command_info or row.source)


def _pointers(folder: Path) -> Iterator[tuple[str, Saving]]:
    for log in (folder / folders.LOG, *folders.other_logs(folder)):
        for message in messages.in_file(log, holding=b"ull output saved to"):
            text = message.text if message.role == "system" else ""
            for pointer in _POINTER.finditer(text):
                source, name = ("", *re.split(r"[/\\]", pointer["path"]))[-2:]
                saved = files.stamp(folder / "tool-outputs" / source / name)
                original = int(pointer["tokens"] or (saved[1] if saved else 0) // _CHARS_PER_TOKEN)
                yield pointer["path"], Saving(tokens=max(original - len(text) // _CHARS_PER_TOKEN, 0), label=source)
