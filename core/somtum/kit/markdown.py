"""Split a Markdown file of instructions or facts, such as a CLAUDE.md, into notes. No text is left out but comments."""

import re
from collections.abc import Iterator
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from somtum.kit import front_matter
from somtum.model import Note

_YAML_KEY = re.compile(r"(?:\s*#.*\n)*+\s*[\w\"'-]+:(?:\s|\Z)")
_COMMENTS = re.compile(r"<!--.*?-->", re.DOTALL)
_ONLY_IMPORTS = re.compile(r"(?:@\S+\s*)+")
_NEGATIVE = re.compile(r"(?i)\b(?:no|not|never|don['’]?ts?|avoid|forbidden|banned|deprecated|anti-?patterns?|bad)\b")
_PASTED = re.compile(r"(?m)^[ \xa0]*(?:[-+*•]|#+|\d+[.)])[ \xa0]")
"""A line's start, in which a word processor or a web page may have put its own bullet and spaces."""
_MARKER = re.compile(r"\s*(?:[-+*]|\d+[.)])[ \t]*")


def notes(text: str) -> list[Note]:
    """One for each list item and each paragraph. Code and tables go with the text that introduces them."""
    front, rest = front_matter.split(text)
    text = rest if _YAML_KEY.match(front) else text  # Otherwise the dashes are horizontal rules.
    text = _PASTED.sub(lambda start: start[0].replace("\xa0", " ").replace("•", "-"), text)
    return list(_Reader(text).notes(SyntaxTreeNode(MarkdownIt().enable("table").parse(text)).children))


class _Reader:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._heading = ""

    def notes(self, blocks: list[SyntaxTreeNode]) -> Iterator[Note]:
        sentence, attached = "", list[str]()
        for block in blocks:
            if block.type not in ("heading", "paragraph", "bullet_list", "ordered_list"):
                attached += [] if block.type == "hr" else [self._source(block)]
                continue
            introduces = block.type.endswith("list") and not any(attached) and sentence.rstrip("*_").endswith(":")
            if not introduces:
                yield from self._note(sentence, attached)
            if block.type == "heading":
                self._heading = _words(block)
            for item in block.children if block.type.endswith("list") else ():
                yield from self._item(item, sentence if introduces else "")
            sentence, attached = _words(block) if block.type == "paragraph" else "", []
        yield from self._note(sentence, attached)

    def _item(self, item: SyntaxTreeNode, introduction: str) -> Iterator[Note]:
        first = item.children[0] if item.children and item.children[0].type == "paragraph" else None
        rest = [dedent(self._source(block)) for block in item.children if block is not first]
        if rest and not first:
            rest[0] = _MARKER.sub("", rest[0], count=1)
        words = re.sub(r"^\[[ xX]\] ", "", _words(first)) if first else ""
        if item.info and item.parent and (words or rest):
            rest.append(f"Number {item.parent.children.index(item) + 1} in a list of {len(item.parent.children)}.")
        yield from self._note(f"{introduction} {words}".strip(), rest)

    def _note(self, sentence: str, attached: list[str]) -> Iterator[Note]:
        body = "\n\n".join(filter(None, attached))
        if _ONLY_IMPORTS.fullmatch(sentence) and not body:
            return
        heading = self._heading.rstrip(":")
        # Under "Never" or "Avoid", an item alone says the opposite of what was meant.
        if sentence and (_NEGATIVE.search(heading) or heading != self._heading):
            sentence = f"{heading}: {sentence}"
        if sentence or body:
            title = sentence or heading or body.strip("`~\n").partition("\n")[0]
            yield Note(title=title, body=body, tags=(heading[:100],) if heading else ())

    def _source(self, block: SyntaxTreeNode) -> str:
        start, end = block.map or (0, 0)
        source = "\n".join(self._lines[start:end]).rstrip()
        return _COMMENTS.sub("", source).strip() if block.type == "html_block" else source


def _words(block: SyntaxTreeNode) -> str:
    return " ".join(_COMMENTS.sub("", block.children[0].content).split())
