"""Find the memories whose cues match a file, a command or its output. The closest match comes first."""

from collections.abc import Iterable, Iterator

from somtum.features.recall import indexing
from somtum.features.recall.additions import AFTER_ERROR, Form, Found
from somtum.hookspecs import Project
from somtum.memory import cues, trust
from somtum.projects import file_paths
from somtum.store import memories, recall_index
from somtum.store.recall_index import Hit

_EDGE_CHARS = 5000
"""An error is looked for in so much of each end of an output."""
_MAX_PATHS = 20


def for_files(project: Project, paths: Iterable[str]) -> Iterator[Found]:
    """A memory comes in full if the user tied it to this very file. Others come as titles."""
    names = [name for path in paths if (name := file_paths.relative(path, project.root))][:_MAX_PATHS]
    for name in names:
        for memory in sorted(memories.for_files(project.id, [name]), key=indexing.rank, reverse=True):
            yield Found(memory, f"{recall_index.BY_FILE} {name}", "full" if trust.is_trusted(memory) else "title")
    for name in names:
        parts = name.split("/")
        starts = {"/".join(parts[:n]) for n in range(len(parts) + 1)}
        ends = {"/".join(parts[n:]) for n in range(len(parts))}  # A text may give only the end of a path.
        hits = [
            hit
            for hit in recall_index.hits(project.id, map(indexing.file_key, starts | ends))
            if cues.covers(hit.text, name) or (hit.guessed and hit.text in ends)
        ]
        hits.sort(key=lambda hit: (hit.guessed, -hit.text.count("/")))
        yield from _found(hits, f"{recall_index.BY_FILE} {name} or its folder", "title")


def for_command(project: Project, command: str) -> Iterator[Found]:
    """Of guessed cues only the best counts, since the command has already run."""
    steps = cues.spellings(command)
    keys = {indexing.command_key(step[n:]) for step in steps for n in range(len(step))}
    hits = recall_index.hits(project.id, keys, "\n".join(map(" ".join, steps))) if keys else []
    matching = [hit for hit in hits if any(cues.starts(hit.text.split(), step) for step in steps)]
    return _found([hit for hit in matching if not hit.guessed] or matching[:1], "about a command that was run", "title")


def for_output(project: Project, output: str, *, guessed: bool = True) -> Iterator[Found]:
    text = cues.plain(output if len(output) <= 2 * _EDGE_CHARS else f"{output[:_EDGE_CHARS]} {output[-_EDGE_CHARS:]}")
    text = text.encode(errors="replace").decode().replace("\0", " ")
    hits = recall_index.hits(project.id, indexing.error_keys(text), text) if text else []
    hits.sort(key=lambda hit: (hit.guessed, -len(hit.text)))
    return _found([hit for hit in hits if guessed or not hit.guessed], AFTER_ERROR, "full")


def _found(hits: list[Hit], reason: str, form: Form) -> Iterator[Found]:
    numbers = list(dict.fromkeys(hit.number for hit in hits))
    return (Found(memory, reason, form) for memory in recall_index.in_order(numbers))
