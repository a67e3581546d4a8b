"""A lesson as the index keeps it."""

from typing import Literal

from msgspec import Struct


class Trigger(Struct, frozen=True, array_like=True, gc=False):
    """One way for a lesson to match a text."""

    kind: Literal["keyword", "pattern", "name"]
    written: str
    needs: tuple[tuple[str, ...], ...]
    """Only a text that holds a string of each group can match. In lower case, the most telling group first."""
    pattern: str = ""
    """If set, it must match too."""


class Lesson(Struct, frozen=True, array_like=True, gc=False):
    """A Markdown file in a lesson folder. With no triggers and no tools, it never matches."""

    title: str = ""
    body: str = ""
    status: str = "active"
    triggers: tuple[Trigger, ...] = ()
    tools: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    """Each is one line: the cause, then the next step."""

    @property
    def active(self) -> bool:
        return self.status == "active" and bool(self.triggers or self.tools)
