"""What a model charges, as plain values that can be kept without the price table."""

from msgspec import Struct

from somtum.model import Usage

_DAY = 86_400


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


def rates(tariff: Tariff, context: int, at: float) -> Rates | None:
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
