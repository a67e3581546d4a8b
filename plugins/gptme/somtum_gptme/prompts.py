"""Who wrote what in a message that gptme files under `user`."""

import re

from msgspec import Struct

_COMMAND = re.compile(r"/[^\s/]*(?:\s|$)")
_INLINED = re.compile(r"(?:\A|\n\n)(?=````[^`\n]+\n)")
_NAME = re.compile(r"(?:\A|\n\n)````([^`\n]{1,1000})\n")


class Prompt(Struct, frozen=True):
    typed: str
    inlined: str
    """The files and pages that the prompt named, and piped input, which gptme appends to it."""
    names: tuple[str, ...]


def is_command(text: str) -> bool:
    return bool(_COMMAND.match(text))


def is_gptmes_own(text: str) -> bool:
    """A nudge, a failed check, or a slash command that was left in the log."""
    return text.startswith(("<system>", "Completion verification failed")) or is_command(text)


def split(text: str) -> Prompt:
    """All after the first inlined file counts as inlined: a file can hold the very fence that ends it."""
    start = _INLINED.search(text)
    if start is None:
        return Prompt(text, "", ())
    inlined = text[start.end() :]
    names = dict.fromkeys(name for name in _NAME.findall(inlined) if name != "stdin" and "://" not in name)
    return Prompt(text[: start.start()], inlined, tuple(names))
