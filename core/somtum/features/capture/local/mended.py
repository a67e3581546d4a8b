"""A command that failed for how it was run, and the other way of running it that then worked."""

import re
from collections.abc import Iterator, Sequence

from somtum.features.capture.prompt import Fact
from somtum.sessions.digest import Line
from somtum.text import excerpts

_WITHIN = 4
"""Commands. A later success is more likely to be something else."""
_LONGEST = 120
_HOW_IT_WAS_RUN = re.compile(
    r"(?i)command not found|: not found|binary not found|is not recognized as|no module named|permission denied"
    r"|unknown (?:option|flag|command)|unrecognized (?:option|argument)|missing script|could not (?:resolve|find)"
    r"|cannot find module|externally-managed|(?:is )?not set\b|ERESOLVE|ignored by one of|no rule to make"
)
_PLUMBING = re.compile(r" 2>&1| 2>/dev/null| \| (?:head|tail|cat)\b[^|&;]*")
_INSTALLS = re.compile(r"\b(?:install|chmod|sync|deps\.get|npm (?:ci|i)|(?:uv|yarn|pnpm|cargo|poetry) add)\b")
_EVERYDAY = {"ls", "cat", "rm", "mv", "cp", "echo", "find", "grep", "rg", "sed", "which", "mkdir"}


def facts(lines: Sequence[Line]) -> Iterator[Fact]:
    for index, line in enumerate(lines[:-1]):
        if line.role != "ran" or not line.failed or lines[index + 1].role != "error":
            continue
        error = next((each for each in lines[index + 1].text.splitlines() if _HOW_IT_WAS_RUN.search(each)), None)
        if error and (worked := _worked(_bare(line.text), lines[index + 2 : index + 40])):
            title = f"Run `{_bare(worked)}`, not `{_bare(line.text)}`"
            yield Fact(quote=worked, kind="command", title=title, body=f"That fails with: {excerpts.start(error, 200)}")


def _bare(command: str) -> str:
    return _PLUMBING.sub("", command).strip()


def _words(command: str) -> list[str]:
    return re.findall(r"[^\s()]+", command)


def _worked(failed: str, later: Sequence[Line]) -> str | None:
    """If a file was edited or something installed in between, that was the fix, and the command was right."""
    if len(failed) > _LONGEST or (_words(failed) or ["ls"])[0] in _EVERYDAY:
        return None
    for line in [line for line in later if line.role in ("ran", "edited")][:_WITHIN]:
        command = _bare(line.text)
        installed = _INSTALLS.search(command) and not _INSTALLS.search(failed)
        if line.role == "edited" or installed or (command == failed and not line.failed):
            return None
        if not line.failed and len(command) <= _LONGEST and _is_another_way(_words(command), _words(failed)):
            return line.text
    return None


def _is_another_way(words: list[str], failed: list[str]) -> bool:
    """It wraps the failed command, or gives it a long option, or changes only the program."""
    added = set(words) - set(failed)
    if not words or words[0] in _EVERYDAY or added & {"--version", "--help", "which", "command"}:
        return False
    names = iter(word.rpartition("/")[2] for word in words)
    if all(word.rpartition("/")[2] in names for word in failed):
        return words[0] != failed[0] or any(word.startswith(("--", "-f")) for word in added)
    return len(failed) > 1 and words[1:] == failed[1:]
