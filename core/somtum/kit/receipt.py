"""What an installer created, so that it can go again once it is empty. What the user had stays."""

from collections.abc import Iterable
from pathlib import Path

from somtum.kit import hookfile
from somtum.model import Setup

_FILE = "file"


class Receipt:
    def __init__(self, setup: Setup, agent: str) -> None:
        self._path = setup.home / f"{agent}.created.json"

    def note(self, path: Path, tables: Iterable[str] = ()) -> None:
        """Call it before writing the file, with the names of any tables that the write will create."""
        created = {*self.tables(path), *tables, *([] if path.exists() else [_FILE])}
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        hookfile.save(self._path, hookfile.load(self._path) | {str(path): sorted(created)})

    def tables(self, path: Path) -> list[str]:
        return list(hookfile.load(self._path).get(str(path), ()))

    def made(self, path: Path) -> bool:
        return _FILE in self.tables(path) and not path.is_symlink()

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
