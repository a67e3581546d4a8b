"""Save a large output where the agent may read it, show its head, errors and tail, and meter what is then read."""

import contextlib
import re
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from somtum.config import home
from somtum.hookspecs import Project
from somtum.kit import files
from somtum.model import Addition, Section, ToolResult
from somtum.store import database, ledger, seen_events
from somtum.text import tokens

SECTION = Section(name="large_outputs", replaces_result=True, remembered=False)
_LABEL_CHARS = 200
MAX_TOKENS = 700
_LINE_CHARS = 200
_ERROR = re.compile(
    r"(?i:(?<![\w/.-])(?:errors?|fail(?:ed|ures?)?|fatal|panic(?:ked)?|traceback|exception|denied|not ok)(?![\w/-]))"
    r"|[a-z](?:Error|Exception)\b|^E {2,}|ERR!|[✗✘✖]"
)
_NO_ERROR = re.compile(r"(?i)\b(?:0|no) (?:errors?|fail\w*)")

Line = tuple[int, str]


def _folder(project: Project) -> Path:
    return home.path("outputs", project.id[:8])


def reads_saved(event: ToolResult, project: Project) -> bool:
    """A command may spell the path's start with ~ or $HOME, so its end is enough."""
    places = (str(home.path("outputs")), f"outputs/{_folder(project).name}")
    return any(place in text for place in places for text in (event.command, *event.paths))


def note_read(event: ToolResult, project: Project) -> None:
    from somtum.text.redaction import redact

    with database.writing():
        if seen_events.first_of_call(event, "saved output"):
            ledger.note(event, project.id, SECTION.name, "reread", redact(event.output, project.settings))


def offer(event: ToolResult, project: Project) -> list[Addition]:
    settings = project.settings
    if not event.replaceable or (size := tokens.estimate(event.output)) <= settings.large_outputs.min_tokens:
        return []

    from somtum.text.redaction import redact

    key = seen_events.key(event, "output", event.call or str(time.time_ns()))
    path = _folder(project) / f"{key[:12]}.txt"
    text = redact(event.output, settings)
    excerpt = make_excerpt(text, str(path), size)
    if tokens.estimate(excerpt) * 2 > tokens.estimate(text):
        return []
    home.folder("outputs", path.parent.name)
    files.write_atomically(path, text)
    label = " ".join(redact(event.command or event.tool, settings).split())[:_LABEL_CHARS]
    return [Addition(section=SECTION, key=key, text=excerpt, label=label, withheld=text)]


def erase(project: Project) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(_folder(project))


def erase_holding(project: Project, holds: Callable[[str], bool]) -> None:
    for path in _folder(project).glob("*.txt"):
        if holds(path.read_text(encoding="utf-8")):
            path.unlink()


def make_excerpt(text: str, path: str, size: int) -> str:
    """`size` is the output's tokens. The excerpt takes at most a third of that, beside its first lines."""
    lines = list(enumerate(text.split("\n"), 1))
    share = min(MAX_TOKENS, size // 3) // 3
    head = _within(lines, share * 2 // 3)
    tail = _within(reversed(lines[len(head) :]), share)[::-1]
    middle = lines[len(head) : len(lines) - len(tail)]
    errors = [line for line in middle if _ERROR.search(_NO_ERROR.sub("", line[1]))]
    distinct = {re.sub(r"\d+", "", line): (number, line) for number, line in reversed(errors)}
    chosen = _within(sorted(distinct.values()), share * 4 // 3)
    parts = [f"This output was shortened. All {len(lines):,} lines (~{size:,} tokens) are in:\n{path}"]
    parts += [line for _, line in head]
    if middle:
        among = f"; {len(chosen):,} of {len(errors):,} that look like errors follow" if errors else ""
        parts.append(f"[lines {middle[0][0]}-{middle[-1][0]} left out{among}]")
        parts += [f"{number}: {line}" for number, line in chosen]
        parts += [f"[from line {tail[0][0]}]"] if chosen else []
    return "\n".join([*parts, *(line for _, line in tail)])


def _within(lines: Iterable[Line], budget: int) -> list[Line]:
    """At least one. A long line keeps its two ends."""
    kept: list[Line] = []
    for number, whole in lines:
        half = _LINE_CHARS // 2
        line = whole if len(whole) <= _LINE_CHARS else f"{whole[:half]} […] {whole[-half:]}"
        budget -= tokens.estimate(line) + 1
        if budget < 0 and kept:
            break
        kept.append((number, line))
    return kept
