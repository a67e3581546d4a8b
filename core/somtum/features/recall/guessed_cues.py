"""Cues for a memory that has none, taken from its own text."""

import re

from somtum.memory import cues, trust
from somtum.model import Memory
from somtum.text import word_lists

_MAX_CHARS = 2000
_MAX_CUES = 8
_QUOTED = re.compile(r"`([^`\n]{2,200})`|(?<!\w)[\"“']([^\"“”\n]{6,200}?)[\"”'](?!\w)")
_PATH = re.compile(r"(?<![\w/:@.~-])(?:\./)?((?:[\w.-]+/)+[\w.-]*[\w/]|[\w-]{2,}(?:\.[\w-]+)*\.[a-z]\w{0,4}\b)")
_ERROR_NAME = re.compile(
    r"\b(?:E[A-Z]{5,}|ERR_[A-Z_]+|SIG[A-Z]{3,4}|[A-Z]{1,4}\d{3,5}|[A-Z]\w{2,}(?:Error|Exception|Warning))\b"
    r"|\b(?:localhost|127\.0\.0\.1):\d{2,5}\b"
)
_PROGRAM = re.compile(r"[a-z][\w.+-]*")
_TROUBLE = re.compile(
    r"(?i)\b(?:error|fail\w*|cannot|can't|could not|unable|invalid|denied|refused|missing|unexpected|unknown|no such"
    r"|not|too (?:many|large|long|short)|timed out|exceed\w*|already|undefined|expired|mismatch)\b"
)


def _text(memory: Memory) -> str:
    return f"{memory.title}\n{memory.body[:_MAX_CHARS]}"


def files(memory: Memory) -> list[str]:
    """Paths, and bare file names. A word that only looks like one matches no file, and does no harm."""
    return list(dict.fromkeys(path.rstrip("/") for path in _PATH.findall(_text(memory))))[:_MAX_CUES]


def commands(memory: Memory) -> list[str]:
    """Commands in backticks. The user's own words seldom have those, so the tools that they name count too."""
    quoted = [cues.command_words(code) for code, _ in _QUOTED.findall(_text(memory)) if not _TROUBLE.search(code)]
    found = [" ".join(words[:3]) for words in quoted if words[1:] and _PROGRAM.fullmatch(words[0])]
    if trust.is_users_wording(memory) or trust.is_instruction(memory):
        found += [word for word in re.findall(r"\w+", memory.title.lower()) if word in word_lists.TOOL_NAMES]
    return list(dict.fromkeys(found))[:_MAX_CUES]


def errors(memory: Memory) -> list[str]:
    """Quotations that tell of trouble, and names such as ECONNREFUSED or TS2345."""
    text = _text(memory)
    quoted = [each for pair in _QUOTED.findall(text) for each in pair if " " in each and _TROUBLE.search(each)]
    return [each for each in dict.fromkeys(quoted + _ERROR_NAME.findall(text)) if cues.is_specific_error(each)][
        :_MAX_CUES
    ]
