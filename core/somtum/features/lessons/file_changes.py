"""Detect a change in any of a thousand files, in the time that a hook has."""

import os

from msgspec import Struct

from somtum.kit import files


class Watch(Struct, array_like=True):
    """A folder and some of its files, as they were."""

    folder: bytes
    stamp: files.Stamp
    names: list[bytes] = []
    marks: list[int] = []

    def add(self, path: bytes) -> int:
        """Watch a file of this folder, and return a number that changes when it does."""
        self.names.append(os.path.basename(path))  # noqa: PTH119
        self.marks.append(_mark(path, None))
        return self.marks[-1]

    def is_current(self) -> bool:
        if files.stamp(os.fsdecode(self.folder)) != self.stamp:
            return False
        if not self.names or os.stat not in os.supports_dir_fd:
            return [_mark(self.folder + os.sep.encode() + name, None) for name in self.names] == self.marks
        opened = os.open(self.folder, os.O_RDONLY)  # Following each whole path takes nearly twice as long.
        try:
            return [_mark(name, opened) for name in self.names] == self.marks
        finally:
            os.close(opened)


def _mark(name: bytes, folder: int | None) -> int:
    try:
        status = os.stat(name, dir_fd=folder)
    except OSError:
        return 0
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))
