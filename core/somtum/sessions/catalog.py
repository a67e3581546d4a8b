"""Find transcripts: a session's, a project's, and those among given files and folders."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from somtum import projects, registry
from somtum.git import checkout
from somtum.hookspecs import Harness, Project
from somtum.model import SessionEnd, SomtumError, Transcript
from somtum.store import clones, transcripts


def modified(agent: str, path: str | Path | None) -> float:
    """When a transcript last changed. 0 if it, or its agent's plugin, is gone."""
    try:
        harness = registry.harness(agent)
    except SomtumError:
        return 0
    return version.modified_at if path and (version := harness.version(Path(path))) else 0


def transcript_of(event: SessionEnd) -> Path | None:
    """Where the hook said that it is, or else where the agent has since archived it."""
    harness = registry.harness(event.agent)
    if event.transcript and harness.version(Path(event.transcript)):
        return Path(event.transcript)
    likely = (_described(path, harness) for path in harness.transcripts() if event.session in str(path))
    return next((each.path for each in likely if each and each.session == event.session and not each.subagent), None)


def membership(project: Project) -> Callable[[str], bool]:
    """Tells whether a directory is in this project. Most need no look at the store or at git."""
    ours, known = checkout.find(project.root), clones.of(project.id)
    folders = {project.root, *(Path(clone.path) for clone in known if clone.path)}
    has_others = bool(known[1:] or projects.remotes(project.id))

    @cache
    def belongs(directory: str) -> bool:
        if not Path(directory).is_absolute():  # From another kind of system.
            return False
        found = checkout.find(directory)
        if found is None:
            return Path(directory).resolve() in folders
        if ours and found.common_dir == ours.common_dir:
            return True
        return has_others and projects.at(directory).id == project.id

    return belongs


def of_project(project: Project) -> list[Transcript]:
    """The sessions that the agents still keep of this project, subagents' files aside."""
    belongs = membership(project)
    return [each for each in everywhere() if belongs(each.directory or "")]


def everywhere() -> list[Transcript]:
    """The same for all folders."""
    return [
        Transcript(agent=agent, session=session, path=Path(path), directory=directory)
        for path, (agent, session, directory, subagent) in _all().items()
        if not subagent
    ]


def _all() -> dict[str, transcripts.Described]:
    """A transcript's start does not change, so each is opened once, however many thousands there are."""
    before = transcripts.described()
    now: dict[str, transcripts.Described] = {}
    for harness in registry.harnesses().values():
        for path in harness.transcripts():
            if known := before.get(name := str(path)):
                now[name] = known
            elif (found := _described(path, harness)) and found.directory:
                now[name] = (found.agent, found.session, found.directory, found.subagent)
    if now != before:
        transcripts.update_described({path: now[path] for path in now.keys() - before}, before.keys() - now)
    return now


def among(paths: Iterable[Path]) -> Iterator[Transcript]:
    """The sessions in these files and folders. A folder may hold anything, but a named file must be a transcript."""
    for path in map(Path.resolve, paths):
        found = in_files(sorted(path.rglob("*"))) if path.is_dir() else in_files([path])
        if not found and not path.is_dir():
            titles = ", ".join(harness.title for harness in registry.harnesses().values())
            raise SomtumError(f"{path} is not a transcript that Somtum can read. Give one of: {titles}.")
        yield from (each for each in found if not each.subagent)


def in_files(paths: Iterable[Path]) -> list[Transcript]:
    """The transcripts in these files, whichever agent wrote them."""
    harnesses = registry.harnesses().values()
    found: dict[Path, Transcript] = {}
    for file in filter(Path.is_file, paths):
        held = ([_described(path, harness) for path in harness.transcripts_in(file)] for harness in harnesses)
        found |= {each.path: each for each in next(filter(any, held), []) if each}
    return list(found.values())


def _described(path: Path, harness: Harness) -> Transcript | None:
    try:
        return harness.describe(path)
    except OSError:
        return None
