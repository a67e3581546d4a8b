"""Somtum's own block in an agent's instruction file. The file itself is the record of what was promoted."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from somtum.kit import files
from somtum.model import Memory, Revision, SomtumError

BEGIN = "<!-- somtum:begin -->"
END = "<!-- somtum:end -->"
_IMPORT = re.compile(r"^@(\S+\.md)\s*$", re.MULTILINE)
_ITEM = re.compile(r"\n[ \t]*(?:\r?\n|[-*+#|>]|\d+\.)")
_NEGATIONS = frozenset({"not", "no", "never", "dont", "doesnt", "cannot", "cant", "avoid", "without"})
_FILLERS = frozenset({"a", "an", "the", "we", "you", "always", "please", "do", "is", "are", "be", "must", "should"})
_MAX_CHARS = 100_000


def line(memory: Memory | Revision) -> str:
    text = " ".join(f"{memory.title}: {memory.body}".split() if memory.body else memory.title.split())
    # A comment could end our block, and an agent may load the file that an @word names.
    return "- " + re.sub(r"(?<!\S)@\S+", r"`\g<0>`", text).replace("<!--", "&lt;!--")


def promoted_lines(root: Path, names: tuple[str, ...]) -> set[str]:
    """The lines in our block in these files, and in the files that they import."""
    return {line for text in _texts(root, names).values() for line in block_lines(text)}


def with_our_block(root: Path, names: tuple[str, ...]) -> list[Path]:
    return [path for path, text in _texts(root, names).items() if block_lines(text)]


def _texts(root: Path, names: tuple[str, ...]) -> dict[Path, str]:
    texts: dict[Path, str] = {}
    for name in names:
        texts[root / name], imports = _read(root / name, files.stamp(root / name))
        texts |= {root / other: _read(root / other, files.stamp(root / other))[0] for other in imports}
    return texts


@lru_cache(maxsize=32)
def _read(path: Path, stamp: files.Stamp) -> tuple[str, list[str]]:
    text = path.read_text(encoding="utf-8", errors="replace") if stamp and path.is_file() else ""
    return text, _IMPORT.findall(text)


class Sentence(NamedTuple):
    words: list[str]
    """Those that carry meaning, with "not" for every negation."""
    distinct: frozenset[str]


def sentences(root: Path, names: tuple[str, ...]) -> list[Sentence]:
    """Each paragraph and list item of these files, and each of its sentences."""
    return [sentence for text in _texts(root, names).values() for sentence in _sentences(text)]


@lru_cache(maxsize=32)
def _sentences(text: str) -> list[Sentence]:
    parts = _ITEM.split(text[:_MAX_CHARS])
    return list(map(_sentence, dict.fromkeys(parts + [each for part in parts for each in re.split(r"[.;!]\s", part)])))


def _sentence(text: str) -> Sentence:
    found = ("not" if word in _NEGATIONS else word for word in re.findall(r"\w+", re.sub("['’]", "", text.casefold())))
    kept = [word.removesuffix("s") for word in found if word == "not" or word not in _FILLERS]
    return Sentence(kept, frozenset(kept))


def says(found: list[Sentence], title: str) -> bool:
    """Whether one has the title's words in their order, the same negations, and not much else."""
    if not found:
        return False
    words, distinct = _sentence(title)

    def in_order(sentence: Sentence) -> bool:
        rest = iter(sentence.words)
        return all(word in rest for word in words) and sentence.words.count("not") == words.count("not")

    return any(distinct <= each.distinct and len(each.words) <= 3 * len(words) and in_order(each) for each in found)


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
        raise SomtumError(f"{name} must have one {BEGIN} and then one {END}. Fix the markers.")
    before, _, after = text.partition(END)
    return before + ("" if before.endswith("\n") else newline) + newline.join([*lines, END]) + after
