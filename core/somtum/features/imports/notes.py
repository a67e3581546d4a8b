"""Find other tools' notes, and file each under the project that it came from."""

from collections.abc import Collection, Iterable
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from somtum import projects, registry
from somtum.hookspecs import Project
from somtum.memory import importing, transaction
from somtum.memory.notes import rows as rows_of
from somtum.model import Note, NoteSource, SomtumError
from somtum.projects import places
from somtum.sessions import catalog


class Group(Struct, frozen=True):
    """The notes of one of the other tool's projects."""

    name: str
    notes: list[Note]
    project: Project | None
    problem: str = ""
    """Why they have no project."""


def sources() -> dict[str, NoteSource]:
    registry.load_all()
    return {source.name: source for source in registry.call("somtum_note_sources")}


def source(name: str) -> NoteSource:
    if name not in (known := sources()):
        raise SomtumError(f'Somtum cannot import from "{name[:40]}". Choose from: {", ".join(known)}.')
    return known[name]


def grouped(notes: Iterable[Note], current: Project, here: Collection[str] = ()) -> list[Group]:
    """`here` names those of the tool's projects that the user says are the current one."""
    folders, at = _Folders(current), cache(projects.at)
    groups: dict[tuple[str, str], Group] = {}
    for note in notes:
        found = [current.root] if note.project in here or not note.project else folders.of(note)
        owners = {(owner := at(folder)).id: owner for folder in found}
        project = next(iter(owners.values())) if len(owners) == 1 else None
        problem = "" if project else "several folders have that name" if owners else "their project was not found"
        if project and project.id != current.id and not project.settings.enabled:
            project, problem = None, "Somtum is switched off there"
        key = (note.project, project.id if project else problem)
        groups.setdefault(key, Group(note.project, [], project, problem)).notes.append(note)
    if unknown := set(here) - {group.name for group in groups.values()}:
        names = ", ".join(sorted({group.name for group in groups.values()}))
        raise SomtumError(f'No notes come from a project called "{unknown.pop()}". There are: {names or "none"}.')
    return list(groups.values())


def store(groups: Iterable[Group], *, dry_run: bool = False) -> list[tuple[Group, importing.Imported]]:
    """All or nothing. Groups that have no project are left out."""
    rows = [(group, group.project, rows_of(group.project, group.notes)) for group in groups if group.project]
    with transaction.begin():
        return [(group, importing.store(project, each, dry_run=dry_run)) for group, project, each in rows]


class _Folders:
    """Where a note may come from. What its tool or its session says is surer than a name."""

    def __init__(self, current: Project) -> None:
        self._current = current

    def of(self, note: Note) -> Collection[Path]:
        if note.folders:
            return [folder for folder in note.folders if folder.is_dir()]
        if folder := self._by_session.get(note.session):
            return [folder] if folder.is_dir() else []
        return self._by_name.get(note.project, ())

    @cached_property
    def _by_session(self) -> dict[str, Path]:
        return {each.session: Path(each.directory) for each in catalog.everywhere() if each.directory}

    @cached_property
    def _by_name(self) -> dict[str, set[Path]]:
        named: dict[str, set[Path]] = {}
        known = {self._current.root, *(each.root for each in projects.known()), *self._by_session.values()}
        for place in map(places.at, filter(Path.is_dir, known)):
            named.setdefault(Path(place.main_root).name, set()).add(place.root)
        return named
