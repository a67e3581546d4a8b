"""Keep what the user forgot or purged from coming back."""

from collections.abc import Iterable
from typing import Literal

from somtum.memory import subjects
from somtum.model import Memory
from somtum.store import memories
from somtum.text import fingerprints

Match = Literal["same", "near"]


def _by_the_user(found: Iterable[Memory]) -> list[Memory]:
    """What a teammate forgot is no choice of this user's, and a rewind is no judgement of what was said."""
    chosen = (each for each in found if each.deleted_at and not each.rewound)
    return [each for each in chosen if each.forgotten_here or not each.author]


def match(project: str, new: Memory) -> tuple[Match, Memory] | None:
    """The forgotten memory that had the same words, or else nearly the same. This also works on purged ones."""
    quote = new.evidence.quote if new.evidence else ""
    # A model rewords titles, but its quote may be the very title that was forgotten.
    hashes = fingerprints.of(new) | fingerprints.near(new.title) | (fingerprints.of_title(quote) if quote else set())
    alike = _by_the_user(memories.with_fingerprints(project, hashes))
    for each in alike:
        if fingerprints.has_said(fingerprints.ever(each), new.title, new.body, quote):
            return "same", each
    return ("near", alike[0]) if alike else None


def reworded(project: str, new: Memory) -> Memory | None:
    """A forgotten memory that said this in other words. It reads them all, so it belongs in no transaction."""
    found = _by_the_user(memories.listed(project, deleted=True))
    return next((each for each in found if subjects.is_near(each.title, new.title)), None)
