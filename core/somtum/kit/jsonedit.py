"""Change a JSON text as a person would, so that its comments and layout stay."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
# The group holds all that stays, in long runs: an agent's file can have megabytes.
_COMMENT = re.compile(rf'((?:[^"/]++|{_STRING})++)|//[^\r\n]*|/\*[\s\S]*?\*/')
_LAST_COMMA = re.compile(rf'((?:[^",]++|{_STRING}|,(?!\s*+[\]}}]))++)|,')
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Entry(NamedTuple):
    """A member of an object, or an item of an array, and where it is in their text."""

    key: str | int
    value: Any
    start: int
    value_start: int
    end: int


def plain(text: str) -> str:
    """With spaces in place of comments and trailing commas, so that all else stays where it is."""
    return _blanked(_LAST_COMMA, _blanked(_COMMENT, text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"\S", " ", found[0]), text)


def changed(text: str, value: Any) -> str:
    """`text` must hold one JSON object. What is added takes on its indentation and line ends."""
    bare = plain(text)
    start, end = bare.index("{"), bare.rindex("}") + 1
    indented = re.search(r'\n([ \t]+)"', text)
    editor = _Editor(indented[1] if indented else "  ", "\r\n" if "\r\n" in text else "\n")
    return text[:start] + editor.changed(text[start:end], json.loads(bare[start:end]), value, "") + text[end:]


def _entries(text: str) -> list[_Entry]:
    bare, found, end = plain(text), list[_Entry](), 1

    def after_separators(position: int) -> int:
        return _SEPARATORS.match(bare, position).end()  # type: ignore[union-attr]

    while (start := after_separators(end)) < len(bare) - 1:
        key, end = _DECODER.raw_decode(bare, start) if bare[0] == "{" else (len(found), start)
        value, end = _DECODER.raw_decode(bare, value_start := after_separators(end))
        found.append(_Entry(key, value, start, value_start, end))
    return found


def _comma(text: str, start: int) -> int | None:
    """Where the comma is that follows the value which ends at `start`."""
    found = re.match(r"\s*,", _blanked(_COMMENT, text[start:]))
    return start + found.end() - 1 if found else None


def _without(text: str, entries: list[_Entry], number: int) -> str:
    entry = entries[number]
    before, after = text[: entry.start], text[entry.end :]
    if (comma := _comma(text, entry.end)) is not None:
        after = text[entry.end : comma] + text[comma + 1 :]
    elif number and (comma := _comma(text, entries[number - 1].end)) is not None:
        before = before[:comma] + before[comma + 1 :]
    # The line break before it may end a comment.
    starts_line, ends_line = "\n" in before[len(before.rstrip()) :], after.lstrip(" \t").startswith(("\n", "\r"))
    rest = before + after.lstrip(" \t") if starts_line and not ends_line else before.rstrip() + after
    return rest if rest[1:-1].strip() else rest[0] + rest[-1]


class _Editor(NamedTuple):
    step: str
    line_end: str

    def changed(self, text: str, old: Any, new: Any, indent: str) -> str:
        """`text` is that of one value, and `indent` that of the line on which it starts."""
        if old == new:
            return text
        if type(old) is not type(new) or not isinstance(new, dict | list):
            return self._written(new, indent)
        wanted = new if isinstance(new, dict) else dict(enumerate(new))
        while (number := _surplus(entries := _entries(text), new)) is not None:
            text = _without(text, entries, number)
        for entry in reversed(entries):
            own = self._indent(text, entry, indent)
            value = self.changed(text[entry.value_start : entry.end], entry.value, wanted[entry.key], own)
            text = text[: entry.value_start] + value + text[entry.end :]
        present = {entry.key for entry in entries}
        for key, value in wanted.items():
            text = text if key in present else self._with(text, key, value, indent)
        return text

    def _with(self, text: str, key: str | int, value: Any, indent: str) -> str:
        name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
        head, last = text[:-1].rstrip(), next(reversed(_entries(text)), None)
        tail, comma = text[len(head) :], ""
        if last and _comma(text, last.end) is None:
            head = f"{head[: last.end]},{head[last.end :]}"
        elif last:
            comma = ","
        if last and "\n" not in text:
            return f"{head} {name}{json.dumps(value, ensure_ascii=False)}{comma}{tail}"
        own = self._indent(text, last, indent) if last else indent + self.step
        tail = tail if last or "\n" in tail else self.line_end + indent + text[-1]
        return f"{head}{self.line_end}{own}{name}{self._written(value, own)}{comma}{tail}"

    def _indent(self, text: str, entry: _Entry, outer: str) -> str:
        _, line_break, line = text[: entry.start].rpartition("\n")
        return line[: len(line) - len(line.lstrip())] if line_break else outer

    def _written(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self.step, ensure_ascii=False).replace("\n", self.line_end + indent)


def _surplus(entries: list[_Entry], new: dict[str, Any] | list[Any]) -> int | None:
    """The first entry that has to go."""
    if isinstance(new, dict):
        return next((number for number, entry in enumerate(entries) if entry.key not in new), None)
    if len(entries) <= len(new):
        return None
    return next((number for number, value in enumerate(new) if entries[number].value != value), len(new))
