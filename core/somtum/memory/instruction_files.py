"""Somtum's own block in an agent's instruction file. The file itself is the record of what was promoted."""

import re
from functools import lru_cache
from pathlib import Path

from somtum.kit import files
from somtum.model import Memory, Revision, SomtumError

BEGIN = "<!-- somtum:begin -->"
END = "<!-- somtum:end -->"
_IMPORT = re.compile(r"^@(\S+\.md)\s*$", re.MULTILINE)


def line(memory: Memory | Revision) -> str:
    text = " ".join(f"{memory.title}: {memory.body}".split() if memory.body else memory.title.split())
    # A comment could end our block, and an agent may load the file that an @word names.
    return "- " + re.sub(r"(?<!\S)@\S+", r"`\g<0>`", text).replace("<!--", "&lt;!--")


def promoted_lines(root: Path, names: tuple[str, ...]) -> set[str]:
    """The lines in our block in these files, and in the files that they import."""
    lines: set[str] = set()
    for name in names:
        block, imports = _read(root / name, files.stamp(root / name))
        lines.update(block, *(_read(root / other, files.stamp(root / other))[0] for other in imports))
    return lines


@lru_cache(maxsize=32)
def _read(path: Path, stamp: files.Stamp) -> tuple[list[str], list[str]]:
    text = path.read_text(encoding="utf-8", errors="replace") if stamp and path.is_file() else ""
    return block_lines(text), _IMPORT.findall(text)


def block_lines(text: str) -> list[str]:
    return [line for line in text.partition(BEGIN)[2].partition(END)[0].splitlines() if line.startswith("- ")]


def without_lines(text: str, lines: list[str]) -> str:
    before, begin, rest = text.partition(BEGIN)
    block, end, after = rest.partition(END)
    kept = (line for line in block.splitlines(keepends=True) if line.rstrip("\r\n") not in lines)
    return "".join([before, begin, *kept, end, after]) if end else text


def with_lines(text: str, lines: list[str], name: str) -> str:
    """The text with these lines at the end of our block. Nothing outside the block changes."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if BEGIN not in text and END not in text:
        gap = newline * (0 if not text else 1 if text.endswith("\n") else 2)
        text += gap + newline.join([BEGIN, "## Settled in earlier sessions", "", END, ""])
    if text.count(BEGIN) != 1 or text.count(END) != 1 or text.index(END) < text.index(BEGIN):
        raise SomtumError(f"{name} must have one {BEGIN} and then one {END}. Mend the markers.")
    before, _, after = text.partition(END)
    return before + ("" if before.endswith("\n") else newline) + newline.join([*lines, END]) + after
