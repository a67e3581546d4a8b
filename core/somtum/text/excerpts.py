"""Shorten prose, commands and tool output for a digest. The text must be redacted first."""

import re
from collections.abc import Callable

IsNew = Callable[[str], bool]

RESULT = 1000
"""The most characters that are kept of a tool's result."""
_FAILURE = 600
_TAIL = 200
_REPORT = 500
_LINE = 200
_PROSE = 12_000
_CODE_LINES = 4
_SCANNED = 20_000
_GAP = "\n…\n"

_CODE = re.compile(r"^[ \t]*```[^\n`]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)
_NARRATION = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|good|great|perfect|excellent|done|now|next|first|finally|then)\b[\s,.!]*+)*+"
    r"(?:(?:let me|let's|let’s|i['’]ll|i will|i['’]m going to)\b(?:[^.!?\n]|[.!?](?=\w)){0,140}+[.:…]*)?"
)
_REASON = re.compile(r"(?i)\b(?:because|since|instead|rather|so|but|not|without|avoid|fix|revert)\b|n['’]t\b")
_NORM_WORD = re.compile(
    r"\b(?:must|never|always|do not|don't|should not|deprecated|instead|requires?|not supported|only)\b"
)
_NORM_START = re.compile(r"\W*(?:\d+\W+)?(?:use|keep|avoid|prefer|ensure|note|warning|hint)\b")
_SENTENCE = re.compile(r"(?:[^\W\d]+[,;:]? ){4}")
_SOURCE = re.compile(r"[+#/<]|\d+[:\t→]|\S+:\d+[:-]")
_TROUBLE = re.compile(r"(?i)error|fail|fatal|exception|panic|denied|not found|cannot|can't|could not|no such|missing")


def start(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def ends(text: str, most: int) -> str:
    half = (most - len(_GAP)) // 2
    return text if len(text) <= most else text[:half] + _GAP + text[-half:]


def prose(text: str) -> str:
    """The agent's words, less long code, which the repository has, and a bare "Let me look at the file"."""
    if _NARRATION.fullmatch(text) and not _REASON.search(text):
        return ""
    text = _CODE.sub(_code, ends(text, 4 * _PROSE))
    return ends(re.sub(r"\n\s*\n", "\n", text), _PROSE)


def _code(block: re.Match[str]) -> str:
    lines = [line.strip() for line in block[1].splitlines() if line.strip()]
    kept = lines if len(lines) <= 2 * _CODE_LINES else [*lines[:_CODE_LINES], "…"]
    return "\n".join(["```", *(start(line, _LINE) for line in kept), "```"])


def command(text: str, most: int) -> str:
    return start(" ".join(text[: 4 * most].split()), most)


def _lines(text: str) -> list[str]:
    lines = map(" ".join, map(str.split, ends(text, _SCANNED).splitlines()))
    return [line if len(line) <= _LINE else start(line, _LINE) for line in lines if line]


def _within(lines: list[str], most: int) -> list[str]:
    kept: list[str] = []
    for line in lines:
        most -= len(line) + 1
        if most < 0:
            break
        kept.append(line)
    return kept


def _in_order(lines: list[str], chosen: list[str], is_new: IsNew) -> str:
    wanted = set(chosen)
    return start("\n".join(line for line in dict.fromkeys(lines) if line in wanted and is_new(line)), RESULT)


def failure(text: str, is_new: IsNew, *, only_errors: bool = False) -> str:
    """Both ends, and the lines between them that name the trouble."""
    lines = [line for line in _lines(text) if not only_errors or (_TROUBLE.search(line) and line[0] != "+")]
    chosen = _within(lines, _FAILURE // 2) + _within(lines[::-1], _FAILURE // 2)
    chosen += _within([line for line in lines if line not in chosen and _TROUBLE.search(line)], RESULT - _FAILURE)
    return _in_order(lines, chosen, is_new)


def _is_norm(line: str) -> bool:
    """The cheapest tests come first."""
    if line.count(" ") < 4 or line[-1] in "{};(," or _SOURCE.match(line):
        return False
    lower = line.lower()
    return bool((_NORM_WORD.search(lower) or _NORM_START.match(lower)) and _SENTENCE.search(line))


def success(text: str, is_new: IsNew, *, reported: bool) -> str:
    """How it ended, and any sentence that states a norm. Of a report, such as a subagent's, how it began."""
    lines = _lines(text)
    chosen = _within(lines, _REPORT) if reported else _within(lines[::-1], _TAIL)
    norms = [line for line in lines if _is_norm(line)]
    chosen += _within(norms, RESULT - len("\n".join(chosen)) - 1)
    return _in_order(lines, chosen, is_new)
