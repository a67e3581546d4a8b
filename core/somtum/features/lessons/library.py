"""A project's lessons, parsed once.

The index lives in memory for the resident engine, and in a file for the one-shot hook. Each use checks it against
every lesson and folder, so a change is seen by the very next event.
"""

import contextlib
import math
import os
import shutil
import time
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum.config import home
from somtum.features.lessons import folders
from somtum.features.lessons.matching import Lesson, Matcher
from somtum.hookspecs import Project
from somtum.kit import files
from somtum.kit.jsonl import identity
from somtum.model import SomtumError
from somtum.settings import Settings

MAX_FILE_BYTES = 250_000
MAX_LESSONS = 5000
MAX_TOTAL_CHARS = 10_000_000
MAX_TRIGGERS = 50_000
HOOK_SECONDS = 0.6
"""Of processor time spent on parsing. What is left is parsed at the next event."""

_MAX_LOADED = 16
_SECRET = "A keyword or pattern looks like a secret, and is ignored. Use only a part of it."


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


class Entry(Struct, frozen=True, array_like=True, gc=False):
    path: bytes
    mark: int | None
    """None for a file that was refused unread, so that it is looked at afresh."""
    name: str
    """Relative to its lesson folder, and redacted."""
    shown: str
    """The path as people see it, redacted."""
    lesson: Lesson


class Library(Struct, dict=True):
    entries: list[Entry]
    watches: list[Watch]
    complete: bool

    def is_current(self) -> bool:
        return self.complete and all(watch.is_current() for watch in self.watches)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher([entry.lesson for entry in self.entries])


_loaded: dict[tuple[object, ...], Library] = {}


def load(project: Project, more: tuple[str, ...] = (), seconds: float = math.inf) -> Library:
    places = folders.of(project, more)
    key = (project.id, project.root, places, project.settings.privacy.redact_patterns)
    if (library := _loaded.get(key)) and library.is_current():
        return library
    # A new release may parse or redact differently.
    index = home.path("lesson-index", project.id, identity(*key, files.stamp(__file__)))
    library = library or _saved(index)
    if not (library and library.is_current()):
        before, library = library, _built(project, places, library, seconds)
        if library.entries or (before and before.entries):
            with contextlib.suppress(OSError):  # It is only quicker with the file.
                home.folder("lesson-index", project.id)
                files.write_atomically(index, msgspec.msgpack.encode(library))
    if len(_loaded) >= _MAX_LOADED:
        _loaded.clear()
    _loaded[key] = library
    return library


def erase(project: Project) -> None:
    _loaded.clear()
    shutil.rmtree(home.path("lesson-index", project.id), ignore_errors=True)


def _saved(index: Path) -> Library | None:
    try:
        return msgspec.msgpack.decode(index.read_bytes(), type=Library)
    except (OSError, msgspec.DecodeError):
        return None


def _built(project: Project, places: tuple[folders.Folder, ...], before: Library | None, seconds: float) -> Library:
    deadline = time.thread_time() + seconds
    settings = project.settings
    known = {entry.path: entry for entry in before.entries} if before else {}
    library = Library([], [], complete=True)
    names: set[str] = set()
    chars = triggers = 0
    for found in folders.walk(places, project.root):
        path, mark = os.fsencode(found.path), None
        if found.name:
            mark = library.watches[-1].add(path)
        else:
            library.watches.append(Watch(path, files.stamp(found.path)))
        if not found.problem and (not found.name or found.name in names):  # Of two with one name, the first holds.
            continue
        names.add(found.name)
        full = len(library.entries) >= MAX_LESSONS or chars > MAX_TOTAL_CHARS or triggers > MAX_TRIGGERS
        problem = "There are too many lessons, so none is read from here on. Remove some." if full else found.problem
        entry = known.get(path)
        if problem or entry is None or entry.mark != mark:
            if time.thread_time() > deadline:
                library.complete = False
                continue
            entry = _entry(found, None if problem else mark, problem, project.root, settings)
        library.entries.append(entry)
        chars += len(entry.lesson.body)
        triggers += len(entry.lesson.tools) + sum(len(group) for each in entry.lesson.triggers for group in each.needs)
        if full:
            break
    return library


def _entry(found: folders.Found, mark: int | None, problem: str, root: Path, settings: Settings) -> Entry:
    from somtum.text.redaction import redact

    lesson = Lesson(problems=(problem,)) if problem else _read(Path(found.path))
    body = redact(lesson.body, settings)
    lesson = replace(lesson, body=body, title=lesson.title if lesson.title in body else "")
    if redact(written := "\n".join(each.written for each in lesson.triggers), settings) != written:
        kept = tuple(each for each in lesson.triggers if redact(each.written, settings) == each.written)
        problems = (_SECRET,) if kept != lesson.triggers else ()
        lesson = replace(lesson, triggers=kept, problems=lesson.problems + problems)
    shown = redact(_shortest(Path(found.path), root), settings)
    return Entry(os.fsencode(found.path), mark, redact(found.name, settings), shown, lesson)


def _shortest(path: Path, root: Path) -> str:
    """The model is sent each lesson's path, and the budget pays for it."""
    if path.is_relative_to(root):
        return str(path.relative_to(root))
    return str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path)


def _read(path: Path) -> Lesson:
    from somtum.features.lessons import parsing

    try:
        if not path.is_file():  # Opening a named pipe would never return.
            problem = "It is not a file, or links to nothing. Remove it."
        elif path.stat().st_size > MAX_FILE_BYTES:
            problem = f"It is over {MAX_FILE_BYTES:,} bytes. Split it."
        else:
            return parsing.parse(files.read_text(path))
    except OSError as error:
        problem = f"It cannot be read ({error.strerror}). Fix that, and save it again."
    except SomtumError as error:
        problem = str(error).replace(str(path), "It")
    return Lesson(problems=(problem,))
