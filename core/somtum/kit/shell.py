"""What a shell command does, for agents that read files through the shell."""

import re
import shlex

from msgspec import Struct

from somtum.model import Action

_READERS = {"cat", "head", "tail", "nl", "sed"}
_SEARCHERS = {"grep", "rg", "ls", "wc", "pwd"}
_MAY_ONLY_LOOK = re.compile(rf"[\s\"'\\]*(?:{'|'.join(_READERS | _SEARCHERS)})")  # Spares most commands the slow lexer.
_SEPARATORS = {"|", "&&", "||", ";"}
_EXPANDS = re.compile(r"[$`\n]")
_PRINTS_LINES = re.compile(r"[\d,$p; ]+")
_MAX_CHARS = 4000


class Effect(Struct, frozen=True):
    action: Action
    paths: tuple[str, ...] = ()
    """The files read, as typed."""
    whole: bool = False
    """The command is `cat FILE`, and nothing else."""


def effect(command: str) -> Effect:
    """`read` or `search` only where the command plainly does nothing else. In any doubt, `run`."""
    if len(command) > _MAX_CHARS or not _MAY_ONLY_LOOK.match(command) or _EXPANDS.search(command.strip()):
        return Effect("run")
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        words = list(lexer)
    except ValueError:
        return Effect("run")
    steps: list[list[str]] = [[]]
    for word in words:
        if word in _SEPARATORS:
            steps.append([])
        elif word and not word.strip("<>&()|;"):
            return Effect("run")
        else:
            steps[-1].append(word)
    paths: list[str] = []
    for step in steps:
        if (read := _files_read(step)) is None:
            return Effect("run")
        paths += read
    if not paths or any(step[0] in _SEARCHERS for step in steps) or re.search(r"[*?{]", "".join(paths)):
        return Effect("search")
    return Effect("read", tuple(dict.fromkeys(paths)), whole=words == ["cat", paths[0]])


def _files_read(step: list[str]) -> list[str] | None:
    program, *arguments = step or [""]
    if program in _SEARCHERS:
        return None if any(argument.startswith("--pre") for argument in arguments) else []
    if program not in _READERS:
        return None
    if program == "sed":
        if len(arguments) < 2 or arguments[0] != "-n" or not _PRINTS_LINES.fullmatch(arguments[1]):
            return None
        arguments = arguments[2:]
        if any(argument.startswith("-") for argument in arguments):
            return None
    return [argument for argument in arguments if not argument.startswith(("-", "+")) and not argument.isdigit()]
