"""A sync copy of a memory, and the rule for merging two copies.

Each part is stamped and merged by itself, so an edit never undoes a forget, nor a pin an edit. The rule is
commutative, associative and idempotent: copies may meet in any order, any number of times.
"""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from somtum.model import Revision, SomtumError
from somtum.store.sync import MAX_ROW_BYTES
from somtum.text.redaction import MARK

T = TypeVar("T")


class Stamped(Struct, Generic[T], frozen=True, array_like=True):
    """A value, and when it was set. The higher era wins, and within an era the later time.

    A change starts a new era only when the clock would put it before the value that it replaces. So a time
    far in the future holds until the next change, and after that true times decide again.
    """

    era: Annotated[int, Meta(ge=0, le=10**9)]
    at: datetime
    value: T


class Copy(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that ever leaves this machine. A part that is None was never set."""

    id: str
    created_at: datetime | None = None
    wording: Stamped[Revision] | None = None
    history: tuple[Revision, ...] = ()
    """Every other wording, oldest first."""
    forgotten: Stamped[bool] | None = None
    private: Stamped[bool] | None = None
    pinned: Stamped[bool] | None = None
    successors: Stamped[tuple[str, ...]] | None = None
    branch: Stamped[tuple[str | None, str | None]] | None = None
    """The branch, and its tip."""
    file_hashes: Stamped[dict[str, str]] | None = None
    cues: Stamped[tuple[tuple[str, ...], tuple[str, ...]]] | None = None
    """Commands and errors. They are not in the wording, which a release without cues would write back without them."""
    trust: Stamped[tuple[bool, datetime | None]] | None = None
    """Whether it is the user's wording, and when they reviewed it. Only their own remote carries this."""
    rewound: bool = False
    """It was forgotten only because its turn was taken back, so it may be learned again. This goes with `forgotten`."""
    purged: bool = False

    @property
    def wordings(self) -> tuple[Revision, ...]:
        return (*self.history, self.wording.value) if self.wording else self.history


PARTS = ("wording", "forgotten", "private", "pinned", "successors", "branch", "file_hashes", "cues", "trust")

_encode = msgspec.json.Encoder(order="deterministic").encode
_decode = msgspec.json.Decoder(Copy).decode


def merge(first: Copy, second: Copy) -> Copy:
    if first.purged or second.purged:
        return Copy(id=first.id, purged=True)
    parts = {part: _later(getattr(first, part), getattr(second, part)) for part in PARTS}
    created_at = max(filter(None, (first.created_at, second.created_at)), default=None)
    rewound = any(each.rewound for each in (first, second) if each.forgotten == parts["forgotten"])
    merged = Copy(id=first.id, created_at=created_at, rewound=rewound, **parts)
    return with_history(merged, (*first.wordings, *second.wordings))


def _later(first: Stamped[Any] | None, second: Stamped[Any] | None) -> Any:
    if first is None or second is None or first == second:
        return first or second
    return max(first, second, key=_rank)


def _rank(part: Stamped[Any]) -> tuple[object, ...]:
    """A wording may come back with its own stamp from a machine that redacts more. The fuller one stays."""
    value = _encode(part.value)
    return part.era, part.at, -value.count(MARK.encode()), value


def with_history(copy: Copy, wordings: Iterable[Revision]) -> Copy:
    return replace(copy, history=in_order(set(wordings) - {copy.wording.value} if copy.wording else wordings))


def in_order(wordings: Iterable[Revision]) -> tuple[Revision, ...]:
    return tuple(sorted(set(wordings), key=lambda wording: (wording.at.timestamp(), _encode(wording))))


def is_set(flag: Stamped[bool] | None) -> bool:
    return bool(flag and flag.value)


def bucket(id: str) -> str:
    """One of 256. Imported ids may all start alike, so it is taken from a hash."""
    return hashlib.blake2b(id.encode(), digest_size=1).hexdigest()


def encoded(copy: Copy) -> bytes:
    """One line. Where it would be too long, the oldest wordings stay behind."""
    line = _encode(copy)
    excess, dropped = len(line) - MAX_ROW_BYTES, 0
    while excess > 0:
        if dropped == len(copy.history):
            raise SomtumError("It is too large.")
        excess -= len(_encode(copy.history[dropped]))
        dropped += 1
    return _encode(replace(copy, history=copy.history[dropped:])) if dropped else line


def decoded(line: bytes) -> Copy:
    """The message never quotes the line, which has not been redacted."""
    if not 0 < len(line) <= MAX_ROW_BYTES:
        raise SomtumError("It is too large.")
    try:
        return _decode(line)
    except (ValueError, RecursionError):
        raise SomtumError("It is not a memory.") from None
