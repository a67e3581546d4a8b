"""What the agent is shown of a large output: its head, its error lines and its tail."""

import re
from collections.abc import Iterable

from somtum.text import tokens

MAX_TOKENS = 700
_LINE_CHARS = 200
_ERROR = re.compile(
    r"(?i:(?<![\w/.-])(?:errors?|fail(?:ed|ures?)?|fatal|panic(?:ked)?|traceback|exception|denied|not ok)(?![\w/-]))"
    r"|[a-z](?:Error|Exception)\b|^E {2,}|ERR!|[✗✘✖]"
)
_NO_ERROR = re.compile(r"(?i)\b(?:0|no) (?:errors?|fail\w*)")

Line = tuple[int, str]


def of(text: str, path: str, size: int) -> str:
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
