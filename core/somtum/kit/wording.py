"""Wording that messages share."""

from collections.abc import Iterable


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def some_of(names: list[str]) -> str:
    """The first one or two, and how many more: short enough for one line."""
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} more"


def listed(things: Iterable[object]) -> str:
    """As in "a, b and c"."""
    *others, last = map(str, things)
    return f"{', '.join(others)} and {last}" if others else last
