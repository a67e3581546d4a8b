"""A fact that a model or a local rule proposes."""

from msgspec import Struct


class Fact(Struct, frozen=True, kw_only=True):
    """What a backend proposes. Nothing in it is trusted until it has been checked against the digest."""

    quote: str = ""
    kind: str = "other"
    title: str
    body: str | None = None
    files: tuple[str, ...] | None = None
    replaces: str | None = None
    confirms: str | None = None
