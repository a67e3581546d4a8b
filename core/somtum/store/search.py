"""The search indexes, which are derived from the memories."""

from somtum.model import Memory


def update(saved: dict[int, Memory]) -> None:
    """Index these by number, in the transaction that saves them. Forgotten ones leave the indexes."""


def remove(numbers: list[int]) -> None:
    """Take these out of the indexes."""


def rebuild() -> None:
    """Make the word index anew, so that no trace of deleted text is left in it."""
