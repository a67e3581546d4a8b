"""Validate and redact sync copies. Outgoing and incoming ones pass the same checks."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from somtum.features.sync import copies
from somtum.features.sync.copies import Copy
from somtum.memory.validation import MAX_NAMES, cleaned
from somtum.model import Memory, Revision, SomtumError
from somtum.settings import Settings
from somtum.text.redaction import redact

_EARLIEST, _LATEST = datetime(1971, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)
_OUTSIDE = re.compile(r"^(?:[/\\~]|[A-Za-z]:)|(?:^|[/\\])\.\.(?:[/\\]|$)")
_COMMIT = re.compile(r"[\da-f]{7,64}")
_FILE_HASH = re.compile(r"[\w ]{1,64}")
_EMAIL = re.compile(r" ?<[^<>]*>")
_MAX_PATH_PART = 255
_MAX_AUTHOR = 80


class Validator:
    def __init__(self, settings: Settings, clones: Iterable[str]) -> None:
        self._settings = settings
        short = {str(Path.home()): "~", str(Path.home().resolve()): "~"} | dict.fromkeys(clones, ".")
        short |= {Path(path).as_posix(): name for path, name in short.items()}
        self._short = {path: name for path, name in short.items() if Path(path).name}
        paths = "|".join(map(re.escape, sorted(self._short, key=len, reverse=True)))
        self._local = re.compile(rf"(?a)(?<![\w.~-])(?:{paths or '(?!)'})(?![\w-]|\.\w)")

    def without_paths(self, text: str) -> str:
        """This machine's clones become `.`, and its home `~`."""
        if not any(path in text for path in self._short):
            return text
        return self._local.sub(lambda match: self._short[match[0]], text)

    def author(self, name: str) -> str:
        """As it is shown: short, and unable to close the brackets that it is shown in."""
        plain = re.sub(r"[][<>]", "", _EMAIL.sub("", name) or name)
        return " ".join(redact(plain, self._settings).split())[:_MAX_AUTHOR] or "unknown"

    def validated(self, copy: Copy) -> Copy:
        """Within limits, redacted, and free of local paths. Raises `SomtumError` if it is unfit."""
        successors = copy.successors.value[:MAX_NAMES] if copy.successors else ()
        branch, commit = copy.branch.value if copy.branch else (None, None)
        if (branch and (branch.startswith("-") or not _is_inside(branch))) or not _COMMIT.fullmatch(commit or "0" * 7):
            raise SomtumError("Its branch or commit is not one that git could have made.")
        commands, errors = copy.cues.value if copy.cues else ((), ())
        # Dressed as a memory, it passes the checks that every stored memory does.
        checked = cleaned(
            Memory(
                id=copy.id,
                title="-",
                created_at=_EARLIEST,
                updated_at=_EARLIEST,
                history=tuple(map(self._wording, copy.wordings)),
                superseded_by=copy.id,
                also_superseded_by=successors,
                branch=branch,
                commands=tuple(map(self.without_paths, commands)),
                errors=tuple(map(self.without_paths, errors)),
            ),
            self._settings,
        )
        if copy.purged:
            return Copy(id=copy.id, purged=True)
        values: dict[str, Callable[[Any], object]] = {
            "wording": lambda _: checked.history[-1],
            "successors": lambda _: successors,
            "branch": lambda _: (checked.branch, commit),
            "file_hashes": self._hashes,
            "cues": lambda _: (checked.commands, checked.errors),
            "trust": lambda value: (value[0], value[1] and _time(value[1])),
        }
        parts = {
            name: replace(part, at=_time(part.at), value=values[name](part.value) if name in values else part.value)
            for name in copies.PARTS
            if (part := getattr(copy, name))
        }
        passed = replace(copy, created_at=copy.created_at and _time(copy.created_at), **parts)
        return copies.with_history(passed, checked.history)

    def _wording(self, wording: Revision) -> Revision:
        return Revision(
            at=_time(wording.at),
            kind=wording.kind,
            title=self.without_paths(wording.title),
            body=self.without_paths(wording.body),
            files=tuple(filter(self._is_shareable, wording.files)),
            tags=tuple(map(self.without_paths, wording.tags)),
        )

    def _hashes(self, hashes: dict[str, str]) -> dict[str, str]:
        first = sorted(hashes.items())[:MAX_NAMES]
        return {name: hash for name, hash in first if self._is_shareable(name) and _FILE_HASH.fullmatch(hash)}

    def _is_shareable(self, file: str) -> bool:
        """A name that redaction would change is no longer the file's, and could turn into one outside the project."""
        return _is_inside(file) and redact(file, self._settings).strip() == file


def _is_inside(path: str) -> bool:
    """Hooks open files by these names."""
    parts = path.encode(errors="replace").split(b"/")
    return path.isprintable() and not _OUTSIDE.search(path) and max(map(len, parts)) <= _MAX_PATH_PART


def _time(at: datetime) -> datetime:
    """Within what every system can show and subtract."""
    return min(max(at if at.tzinfo else at.replace(tzinfo=UTC), _EARLIEST), _LATEST).astimezone(UTC)
