"""What an agent's instruction files say, and Somtum's own block in one, which is the record of what was promoted."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from somtum.hookspecs import Harness
from somtum.kit import files
from somtum.model import Memory, Revision, SomtumError

BEGIN = "<!-- somtum:begin -->"
END = "<!-- somtum:end -->"
_IMPORT = re.compile(r"(?s:```.*?```)|`[^`\n]*`|(?<!\S)@([^\s\0]+\.md)(?!\S)")
"""The first two parts skip code."""
_MAX_IMPORT_DEPTH = 4
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FOR_SOME_PATHS = re.compile(r"---\n(?:(?!---).*\n)*?paths:")
"""The front matter of a file that is not loaded at the start."""
_ITEM = re.compile(r"\n[ \t]*(?:\r?\n|[-*+#|>]|\d+\.)")
_NEGATIONS = frozenset(
    """not no never dont doesnt cannot cant avoid without
    nicht nie niemals kein keine keinen ne pas jamais nunca não non mai niet geen не нет никогда нельзя без
    """.split()  # noqa: SIM905
)
_FILLERS = frozenset({"a", "an", "the", "we", "you", "always", "please", "do", "is", "are", "be", "must", "should"})
_MAX_CHARS = 100_000


def line(memory: Memory | Revision) -> str:
    text = " ".join(f"{memory.title}: {memory.body}".split() if memory.body else memory.title.split())
    # A comment could end our block, and an agent may load the file that an @word names.
    return "- " + re.sub(r"(?<!\S)@\S+", r"`\g<0>`", text).replace("<!--", "&lt;!--")


def promoted_lines(harness: Harness, root: Path, directory: Path) -> set[str]:
    """The lines in our block in the files that this agent loads from the project's root."""
    texts = _texts(harness.instructions_in(root), directory, imports=harness.follows_imports)
    return {line for text in texts.values() for line in block_lines(text)}


def with_our_block(root: Path, names: tuple[str, ...]) -> list[Path]:
    texts = _texts((root / name for name in names), None, imports=True)
    return [path for path, text in texts.items() if block_lines(text)]


def _texts(paths: Iterable[Path], start: Path | None, *, imports: bool) -> dict[Path, str]:
    """An import from outside the folder in which an agent starts needs the user's approval, so it does not count."""
    texts: dict[Path, str] = {}
    for _ in range(1 + _MAX_IMPORT_DEPTH * imports):
        read = {path: _read(path, stamp) for path in paths if path not in texts and (stamp := files.stamp(path))}
        texts |= {path: text for path, (text, _) in read.items()}
        paths = [each for _, others in read.values() for each in others if not start or each.is_relative_to(start)]
        if not paths:
            break
    return texts


@lru_cache(maxsize=64)
def _read(path: Path, stamp: files.Stamp) -> tuple[str, list[Path]]:
    """Its text, and the files that it imports."""
    text = path.read_text(encoding="utf-8-sig", errors="replace") if os.access(path, os.R_OK) and path.is_file() else ""
    if _FOR_SOME_PATHS.match(text):
        return "", []
    names = filter(None, _IMPORT.findall(_COMMENT.sub("", text)))
    return text, [Path(os.path.normpath(path.parent / os.path.expanduser(name))) for name in names]  # noqa: PTH111


class Sentence(NamedTuple):
    words: list[str]
    """Those that carry meaning, with "not" for every negation."""
    distinct: frozenset[str]


def sentences(harness: Harness, root: Path, directory: Path) -> list[Sentence]:
    """Each paragraph, list item and sentence of the files that this agent loads when it starts in this directory."""
    folders = {root, *(folder for folder in (directory, *directory.parents) if folder.is_relative_to(root))}
    paths = (path for folder in folders for path in harness.instructions_in(folder))
    texts = _texts(paths, directory, imports=harness.follows_imports)
    texts |= _texts(harness.user_instructions(), None, imports=harness.follows_imports)
    return [sentence for text in texts.values() for sentence in _sentences(text)]


@lru_cache(maxsize=32)
def _sentences(text: str) -> list[Sentence]:
    parts = _ITEM.split(_COMMENT.sub("", text[:_MAX_CHARS]))
    shorter = [each for part in parts for each in re.split(r"[.;!]\s|。", part)]
    return list(map(_sentence, dict.fromkeys(parts + shorter)))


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
