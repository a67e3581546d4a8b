"""Read what is left of a damaged database file.

SQLite stops at the first bad page, and cannot open a file whose first page is lost. So memories are read from the
pages themselves, in the format that https://sqlite.org/fileformat.html describes.
"""

import contextlib
import mmap
import sqlite3
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from somtum.model import Memory
from somtum.store import backup

_PAGE = 4096
"""SQLite's default, which Somtum never changes."""
_TABLE_LEAF = 13
_WAL_HEADER, _FRAME_HEADER = 32, 24
_MOST_IN_LEAF, _LEAST_IN_LEAF = _PAGE - 35, (_PAGE - 12) * 32 // 255 - 23
_MEMORY_START = b'{"id":"'
_decode = msgspec.json.Decoder(Memory).decode

Row = dict[str, Any]


class Table:
    """The rows that SQLite can reach, from the start and then from the end. They may repeat."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection, self._name = connection, name
        self.whole = False
        """Known once the rows have been read."""

    def __iter__(self) -> Iterator[Row]:
        with contextlib.suppress(sqlite3.Error):
            yield from self._rows("")
            self.whole = True
            return
        with contextlib.suppress(sqlite3.Error):
            yield from self._rows("ORDER BY rowid DESC")

    def _rows(self, order: str) -> Iterator[Row]:
        names = backup.columns(self._connection, self._name)
        for row in self._connection.execute(f'SELECT * FROM "{self._name}" NOT INDEXED {order}'):
            yield dict(zip(names, row, strict=True))


def memories(file: Path) -> Iterator[Memory]:
    """Every memory whose own pages are intact, in the file and its WAL. Somtum zeroes what it deletes."""
    newer = _committed_pages(file.with_name(f"{file.name}-wal"))
    size = file.stat().st_size if file.exists() else 0
    with contextlib.ExitStack() as stack:
        content: bytes | mmap.mmap = b""
        if size:
            stream = stack.enter_context(file.open("rb"))
            content = stack.enter_context(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))

        def page(number: int) -> bytes:
            return newer.get(number) or content[(number - 1) * _PAGE : number * _PAGE]

        for leaf in map(page, sorted({*range(2, size // _PAGE + 1), *newer})):
            if leaf[0] == _TABLE_LEAF and _MEMORY_START in leaf:
                yield from _in_leaf(leaf, page)


def _committed_pages(wal: Path) -> dict[int, bytes]:
    content = wal.read_bytes() if wal.exists() else b""
    committed: dict[int, bytes] = {}
    pending: dict[int, bytes] = {}
    for start in range(_WAL_HEADER, len(content) - _FRAME_HEADER - _PAGE + 1, _FRAME_HEADER + _PAGE):
        number, ends_transaction, salt = struct.unpack_from(">II8s", content, start)
        if salt == content[16:24]:  # Other frames are from before the last checkpoint, or are damaged.
            pending[number] = content[start + _FRAME_HEADER : start + _FRAME_HEADER + _PAGE]
            if ends_transaction:
                committed, pending = committed | pending, {}
    return committed


def _in_leaf(leaf: bytes, page: Callable[[int], bytes]) -> Iterator[Memory]:
    """A memory's JSON is the last column of its row."""
    for cell in range(min(int.from_bytes(leaf[3:5]), _PAGE // 4)):
        with contextlib.suppress(IndexError, ValueError):
            size, at = _varint(leaf, int.from_bytes(leaf[8 + 2 * cell : 10 + 2 * cell]))
            record = _record(leaf, _varint(leaf, at)[1], size, page)
            header_size, at = _varint(record, 0)
            last_type = 0
            while at < header_size:
                last_type, at = _varint(record, at)
            yield _decode(record[-((last_type - 13) // 2) :])


def _record(leaf: bytes, at: int, size: int, page: Callable[[int], bytes]) -> bytes:
    """A large record goes on in a chain of overflow pages."""
    if size <= _MOST_IN_LEAF:
        return leaf[at : at + size]
    local = _LEAST_IN_LEAF + (size - _LEAST_IN_LEAF) % (_PAGE - 4)
    local = local if local <= _MOST_IN_LEAF else _LEAST_IN_LEAF
    parts, link, seen = [leaf[at : at + local]], leaf[at + local : at + local + 4], {0}
    while (number := int.from_bytes(link)) not in seen:
        seen.add(number)
        link = page(number)[:4]
        parts.append(page(number)[4:])
    return b"".join(parts)[:size]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    return value << 8 | data[at + 8], at + 9
