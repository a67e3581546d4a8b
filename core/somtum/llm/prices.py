"""What requests cost at API prices: by the user's own figures, or else by genai-prices.

The table is slow to import, so the tariffs of the models in use are kept in a file until it is upgraded.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version

import msgspec
from msgspec import Struct

from somtum.config import home
from somtum.kit import files
from somtum.model import Usage
from somtum.settings import Settings

_DAY = 86_400
NOTE = "Costs are at API prices. A subscription does not bill these amounts."

_FILE = "prices.json"
_EDITION = re.compile(r"(?:[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest|preview(?:-\d\d-\d{2,4})?))?(?:-v\d(?::\d)?)?$")


class Rates(Struct, frozen=True, array_like=True):
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float

    def cost(self, usage: Usage) -> float:
        for_an_hour = min(usage.cache_write_1h, usage.cache_write)
        return (
            usage.input * self.input
            + usage.output * self.output
            + usage.cache_read * self.cache_read
            + (usage.cache_write - for_an_hour) * self.cache_write
            + for_an_hour * self.cache_write_1h
        ) / 1e6


class Band(Struct, frozen=True, array_like=True):
    """Rates, and the requests to which they apply."""

    rates: Rates
    above: int = -1
    """A request whose context is larger pays these rates on all its tokens."""
    since: float | None = None
    hours: tuple[int, int] | None = None
    """A daily window, as its start and length in seconds from midnight UTC."""

    def applies(self, context: int, at: float) -> bool:
        in_hours = self.hours is None or (at - self.hours[0]) % _DAY < self.hours[1]
        return context > self.above and in_hours and (self.since is None or at >= self.since)


Tariff = tuple[Band, ...]
"""The last band that applies holds. Empty for a model with no known price."""
_looked_up: dict[str, Tariff] = {}


def rates_in(tariff: Tariff, context: int, at: float) -> Rates | None:
    for band in reversed(tariff):
        if band.applies(context, at):
            return band.rates
    return None


def filled_in(
    input: float, output: float, cache_read: float | None, cache_write: float | None, cache_write_1h: float | None
) -> Rates:
    """A vendor that names no cache rate charges cached tokens as input."""
    write = input if cache_write is None else cache_write
    read = input if cache_read is None else cache_read
    return Rates(input, output, read, write, write if cache_write_1h is None else cache_write_1h)


def cost(model: str | None, usage: Usage, at: float, settings: Settings) -> float | None:
    """In dollars. None if the model has no known price."""
    found = rates(model, usage.context, at, settings)
    return found.cost(usage) if found else None


def rates(model: str | None, context: int, at: float, settings: Settings) -> Rates | None:
    return rates_in(tariff(model or "", settings), context, at)


def tariff(model: str, settings: Settings) -> Tariff:
    if settings.prices:
        name = model.rpartition("/")[2]
        if own := next(filter(None, map(settings.prices.get, (model, name, undated(name)))), None):
            return (Band(filled_in(own.input, own.output, own.cache_read, own.cache_write, None)),)
    if model not in _looked_up:
        kept = _kept()
        _looked_up[model] = kept[model] if model in kept else _from_table(model)
    return _looked_up[model]


def keep(models: Iterable[str]) -> None:
    """Let later commands price these models without the table."""
    kept = _kept()
    if new := {model: tariff(model, Settings()) for model in models if model not in kept}:
        files.write_atomically(home.path(_FILE), msgspec.json.encode((_version(), kept | new)))


def undated(name: str) -> str:
    return _EDITION.sub("", name, count=1)


def _from_table(model: str) -> Tariff:
    from somtum.llm import price_table

    name = model.lower().removesuffix("[1m]")  # Claude Code's mark for a long context window.
    return price_table.tariff(name, undated(name))


@cache
def _version() -> str:
    return f"{version('genai-prices')} {version('somtum')}"


def _kept() -> dict[str, Tariff]:
    try:
        written_by, kept = msgspec.json.decode(home.path(_FILE).read_bytes(), type=tuple[str, dict[str, Tariff]])
    except (OSError, ValueError):
        return {}
    return kept if written_by == _version() else {}
