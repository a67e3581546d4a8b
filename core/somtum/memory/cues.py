"""Cues: the files, commands and errors that bring a memory up. How they match, and which are worth keeping."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from somtum.model import Turn

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?(.*?\n)(?s:.*?)(?:^\s*\1\b|\Z)", re.MULTILINE)
_QUOTED = re.compile(r"""(\s-\w{0,3}c\s+)?(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)')""", re.DOTALL)
_SEPARATOR = re.compile(r"[;|&\n(){}`]+")
_PREFIX = re.compile(r"\w+=.*|-.*|\d+\w?|sudo|env|time|timeout|nohup|exec|xargs|then|do|if|npx|bunx|uvx")
_PROGRAM_PATH = re.compile(r"^.*[/\\](?=.)|(?<=.)\.(?:exe|cmd)$")
_OPTIONS = (re.compile(r" -\S+"), re.compile(r" -[^\s=]+ [^\s-]\S*| -\S+"))
"""Nothing says whether the word after an option is its value, so both are tried."""
_FILE_NAME = re.compile(r"(?!-)[^./]*[./].*\w")
_MAX_NAMED_FILES = 6
_MAX_COMMAND_CHARS = 4000
_EVERYDAY = {"cd", "ls", "cat", "echo", "grep", "rg", "find", "sed", "head", "tail", "git", "rm", "cp", "mv", "mkdir"}
_IN_ANY_FAILURE = re.compile(
    r"\b(?:errors?|err|fail(?:ed|ures?|s)?|fatal|warning|exception|traceback|most recent call last|panic|exit(?:ed)?"
    r"|code|status|command|tests?|build|with|not found|no such file or directory|\d{1,3})\b|[\W_]"
)
_MIN_ERROR_CHARS = 5


def steps(command: str) -> list[list[str]]:
    """The words of each program that a shell command runs. Messages and here-documents are left out."""

    def unquoted(match: re.Match[str]) -> str:
        text = match[2] or match[3] or ""
        return f";{text};" if match[1] else "" if " " in text or "\n" in text else text

    plain = _QUOTED.sub(unquoted, _HEREDOC.sub(r"\2", command[:_MAX_COMMAND_CHARS].replace("\\\n", " ")))
    found = []
    for step in _SEPARATOR.split(plain):
        words = step.split()
        while words[1:] and _PREFIX.fullmatch(words[0]):
            del words[0]
        if words:
            found.append([_PROGRAM_PATH.sub("", words[0]), *words[1:]])
    return found


def spellings(command: str) -> list[list[str]]:
    """Its `steps`, each also without its options, so that `git -C web commit` is a `git commit`."""
    found = steps(command)
    for step in [" ".join(each) for each in found if any(word.startswith("-") for word in each[1:-1])]:
        found += [options.sub("", step).split() for options in _OPTIONS]
    return found


def named_files(command: str, directory: str) -> list[str]:
    """The existing files among a command's arguments. It follows `cd`, unless that names a variable or fails."""
    named: list[tuple[Path, str]] = []
    here = Path(directory)
    for program, *arguments in steps(command) if "." in command or "/" in command else ():
        if program != "cd":
            named += [(here, word.lstrip("<>")) for word in arguments if _FILE_NAME.fullmatch(word)]
        elif os.path.isdir(there := here.joinpath(*arguments[-1:])):  # noqa: PTH112 - it never raises
            here = there
    paths = (os.path.normpath(folder / name) for folder, name in list(dict.fromkeys(named))[:_MAX_NAMED_FILES])
    return list(filter(os.path.isfile, paths))


def command_words(cue: str) -> list[str]:
    """What a command must hold to match this cue. Of `cd web && make`, that is `make`."""
    return next((step for step in steps(cue) if step[0] != "cd"), [])


def starts(words: Sequence[str], step: Sequence[str]) -> bool:
    """Whether a step starts with a cue's words. Several words may also follow a wrapper, such as `uv run`."""
    cue, text = " ".join(words), " ".join(step)
    at = f" {text}".find(f" {cue}") if words else -1
    after = text[at + len(cue) :][:1]
    wrapped = at > 0 and len(words) > 1 and step[0] not in _EVERYDAY
    return (at == 0 or wrapped) and not (after.isalnum() or after in ("-", "_"))


def plain(output: str) -> str:
    """An output or an error cue, as the two are compared."""
    return " ".join(_COLOUR.sub("", output).lower().split())


def is_specific_command(cue: str) -> bool:
    words = command_words(cue)
    return len(words) > 1 or (bool(words) and words[0] not in _EVERYDAY)


def is_specific_error(cue: str) -> bool:
    """False for `Error` or `exit code 1`, which would match nearly every failure."""
    return len(_IN_ANY_FAILURE.sub("", plain(cue))) >= _MIN_ERROR_CHARS


def checked(
    commands: Iterable[str], errors: Iterable[str], turns: Sequence[Turn]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The proposed cues that are specific, and that the session shows. A person may type or paste one."""
    said = [plain(turn.text) for turn in turns if turn.kind == "prompt"]
    ran = [step for turn in turns if turn.command for step in spellings(turn.command)]
    shown = said + [plain(turn.text) for turn in turns if turn.kind == "result"]

    def was_run(cue: str) -> bool:
        words = command_words(cue)
        return any(starts(words, step) for step in ran) or any(plain(cue) in text for text in said)

    return (
        tuple(cue for cue in commands if is_specific_command(cue) and was_run(cue)),
        tuple(cue for cue in errors if is_specific_error(cue) and any(plain(cue) in text for text in shown)),
    )


def is_glob(name: str) -> bool:
    """Brackets do not make one: they are in the names of real files, such as `[id].tsx`."""
    return "*" in name or "?" in name


def fixed_part(name: str) -> str:
    """A file or folder itself, or the folder in which a glob starts."""
    return "/".join(takewhile(lambda part: not is_glob(part), name.split("/")))


def covers(cue: str, path: str) -> bool:
    """Whether a file, folder or glob takes this path in. A glob with no slash holds in every folder."""
    if not is_glob(cue):
        return f"{path}/".startswith(f"{cue}/")
    return _glob(cue).match_file(path)


@lru_cache(maxsize=256)
def _glob(cue: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines([re.sub(r"^[!#]|\\", r"\\\g<0>", cue)])
