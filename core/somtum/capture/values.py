"""What passes between the steps of capture: the lines of a digest, and the facts found in them."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Role = Literal["user", "relayed", "agent", "ran", "edited", "output", "error"]


class Line(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What the digest keeps of one turn. Its text is redacted."""

    turn: str
    part: int = 0
    """A long text comes in several parts, so that it can be sent under any budget."""
    at: float
    role: Role
    text: str
    failed: bool = False
    """On a command."""
    branch: str | None = None
    stands_for: int = 0
    """Roughly, the tokens of transcript since the line before."""

    @property
    def key(self) -> str:
        return f"{self.turn}.{self.part}"


class Fact(Struct, frozen=True, kw_only=True):
    """What a backend proposes. Nothing in it is trusted until it has been checked against the digest."""

    quote: str = ""
    kind: str = "other"
    title: str
    body: str | None = None
    files: tuple[str, ...] | None = None
    replaces: str | None = None
    confirms: str | None = None


def joined(lines: Iterable[Line]) -> list[Line]:
    """With the parts of each long text made one again."""
    whole: list[Line] = []
    for line in lines:
        if whole and (whole[-1].turn, whole[-1].role) == (line.turn, line.role):
            whole[-1] = replace(whole[-1], text=whole[-1].text + line.text)
        else:
            whole.append(line)
    return whole
