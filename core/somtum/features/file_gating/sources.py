"""Which files may be summarised, their text, and an outline of their definitions."""

import posixpath
import re
from pathlib import Path

from msgspec import Struct

from somtum import registry
from somtum.git import checkout
from somtum.git.command import GitTimeoutError
from somtum.kit.jsonl import identity

MAX_BYTES = 80_000
MAX_LINES = 2000
"""Agents do not read a larger file whole, so there would be less to save than it seems."""
_MODIFIERS = "abstract|async|declare|default|export|final|internal|private|protected|pub(?:\\(\\w+\\))?|public|static"
_KEYWORDS = "class|def|defmodule|defp|enum|fn|fun|func|function|impl|interface|module|namespace|struct|trait|type"
_DEFINITION = re.compile(
    rf"(?: {{0,4}}|\t)(?:(?:{_MODIFIERS}) ){{0,4}}(?:{_KEYWORDS})[ <][\w(*]"
    r"|(?:export )?(?:const|let|var) \w|[A-Z][A-Z\d_]+(?::.{1,60})? = |CREATE [A-Z]"
    r"|(?: {1,4}|\t)(?:public|protected|private) .*\(|[A-Za-z_][\w *&:<>,]*\(.*\) ?\{$"
)
_HEADING = re.compile(r"#{1,3} \S")
_PROSE = (".md", ".markdown", ".mdx")
_CODE = (
    *(".c", ".cc", ".cjs", ".cpp", ".cs", ".ex", ".exs", ".go", ".h", ".hpp", ".java", ".js", ".jsx", ".kt", ".lua"),
    *(".mjs", ".php", ".py", ".pyi", ".rb", ".rs", ".scala", ".sh", ".sql", ".swift", ".ts", ".tsx", ".vue"),
)
_LINE_CHARS = 100


class Source(Struct, frozen=True):
    text: str
    """Not yet redacted."""
    hash: str


def read(path: Path) -> Source | None:
    """None for what is missing, too large or binary."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return None
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):
        return None
    return None if "\0" in text or text.count("\n") > MAX_LINES else Source(text, identity(text))


def is_instructions(name: str) -> bool:
    """An agent must follow these to the letter, so a summary will not do."""
    names = {"SKILL.md", *(name for harness in registry.harnesses().values() for name in harness.instructions_files)}
    return posixpath.basename(name) in names


def is_ignored(name: str, root: Path) -> bool:
    """Also when git cannot say, and for a file that an ignore rule names although it is tracked."""
    if (found := checkout.find(root)) is None:
        return False
    listing = ("ls-files", "--exclude-standard", "--cached")
    try:
        return not found.git(*listing, "--others", "--", name) or found.git(*listing, "--ignored", "--", name) != ""
    except GitTimeoutError:
        return True


def outline(name: str, text: str, redacted: str) -> str:
    """Empty if it shows too little. Lines are numbered as in the file, and one that was redacted is left out."""
    suffix = posixpath.splitext(name)[1].lower()
    if suffix not in (*_PROSE, *_CODE):
        return ""
    rule, safe = _HEADING if suffix in _PROSE else _DEFINITION, set(redacted.split("\n"))
    found: list[str] = []
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        fenced ^= suffix in _PROSE and line.startswith("```")
        if not fenced and line in safe and rule.match(line[: 2 * _LINE_CHARS]):
            shown = line.rstrip(" {:")
            found.append(f"{number}: {shown if len(shown) <= _LINE_CHARS else shown[:_LINE_CHARS] + '…'}")
    return "\n".join(found) if len(found) > 1 else ""
