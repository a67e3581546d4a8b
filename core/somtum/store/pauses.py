"""What calls have shown about a payer and model, which later calls must heed."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from somtum.store.database import table_of, values

Kind = Literal["limit", "guessed_limit", "dearer_model", "context"]


class Pause(Struct, frozen=True):
    destination: str
    kind: Kind
    amount: float = 0
    """When a limit ends, or the tokens that a request may have."""
    text: str = ""
    """A limit's redacted message, or the model that answered."""


Row = table_of(Pause, "pause", "destination", "kind")


def put(pause: Pause) -> None:
    Row.replace(asdict(pause)).execute()


def of(destination: str) -> dict[Kind, Pause]:
    return {each.kind: each for each in values(Row.filter(destination=destination), Pause)}


def lift(*, everything: bool) -> None:
    """For a user who asks for another try. Without `everything`, only the limits whose end was not given."""
    (Row.delete() if everything else Row.delete().where(Row.kind == "guessed_limit")).execute()
