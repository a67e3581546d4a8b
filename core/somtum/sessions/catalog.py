"""Finding transcripts: a session's, a project's, and those among given files and folders."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from somtum import projects, registry
from somtum.git import checkout
from somtum.hookspecs import Harness, Project
from somtum.kit import files
from somtum.model import SessionEnd, SomtumError, Transcript, Turn
from somtum.store import stored_sessions


def modified(path: str | Path) -> float:
    stamp = files.stamp(path)
    return stamp[0] / 1e9 if stamp else 0


def transcript_of(event: SessionEnd) -> Path | None:
    """Where the hook said that it is, or else where the agent has since archived it."""
    if event.transcript and Path(event.transcript).is_file():
        return Path(event.transcript)
    harness = registry.harness(event.agent)
    likely = (_described(path, [harness]) for path in harness.transcripts() if event.session in str(path))
    return next((each.path for each in likely if each and each.session == event.session and not each.subagent), None)


def membership(project: Project) -> Callable[[str], bool]:
    """Tells whether a directory is in this project. Most need no look at the store or at git."""
    ours, has_remote = checkout.find(project.root), bool(projects.remotes(project.id))

    @cache
    def belongs(directory: str) -> bool:
        if not Path(directory).is_absolute():  # From another kind of system.
            return False
        found = checkout.find(directory)
        if found is None or ours is None:
            return Path(directory).resolve() == project.root
        return found.common_dir == ours.common_dir or (has_remote and projects.at(directory).id == project.id)

    return belongs


def of_project(project: Project) -> list[Transcript]:
    """The sessions that the agents still keep of this project, subagents' files aside."""
    belongs = membership(project)
    return [
        Transcript(agent=agent, session=session, path=Path(path), directory=directory)
        for path, (agent, session, directory, subagent) in _kept().items()
        if not subagent and belongs(directory)
    ]


def _kept() -> dict[str, stored_sessions.Described]:
    """A transcript's start does not change, so each is opened once, however many thousands there are."""
    before = stored_sessions.described()
    now: dict[str, stored_sessions.Described] = {}
    for harness in registry.harnesses().values():
        for path in harness.transcripts():
            if known := before.get(name := str(path)):
                now[name] = known
            elif (found := _described(path, [harness])) and found.directory:
                now[name] = (found.agent, found.session, found.directory, found.subagent)
    if now != before:
        stored_sessions.redescribe({path: now[path] for path in now.keys() - before}, before.keys() - now)
    return now


def among(paths: Iterable[Path]) -> Iterator[Transcript]:
    """A folder may hold anything. A file that is named must be a transcript."""
    harnesses = list(registry.harnesses().values())
    for path in map(Path.resolve, paths):
        if path.is_dir():
            found = (_described(file, harnesses) for file in sorted(path.rglob("*")) if file.is_file())
            yield from (each for each in found if each and not each.subagent)
        elif (named := _described(path, harnesses)) is None:
            titles = ", ".join(harness.title for harness in harnesses)
            raise SomtumError(f"{path} is not a transcript that Somtum can read. Give one of: {titles}.")
        elif not named.subagent:
            yield named


def _described(path: Path, harnesses: Iterable[Harness]) -> Transcript | None:
    try:
        return next(filter(None, (harness.describe(path) for harness in harnesses)), None)
    except OSError:
        return None


def turns(event: SessionEnd, *, subagents: bool = False) -> Iterator[Turn]:
    harness = registry.harness(event.agent)
    paths = [path] if (path := transcript_of(event)) else []
    if path and subagents and (transcript := harness.describe(path)):
        paths += harness.subagents(transcript)
    return (record for path in paths for record in harness.read(path) if isinstance(record, Turn))
