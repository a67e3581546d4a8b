"""What requests cost at API prices: by the user's own figures, or else by genai-prices.

The table is slow to import, so the tariffs of the models in use are kept in a file until it is upgraded.
"""

import re
from collections.abc import Iterable
from functools import cache

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from somtum.config import home
from somtum.kit import files
from somtum.model import Usage
from somtum.settings import Settings

_DAY = 86_400
NOTE = "Costs are at API prices. A subscription does not bill these amounts."

CACHE_SECONDS = 300
_FILE = "prices.json"
_FORMAT = 3
_TIER = re.compile(r"(.+):(fast|ultrafast|priority|flex|batch)")
_HALF_PRICE = ("flex", "batch")
_EFFORT = "none|off|minimal|low|medium|x?high|thinking"
_OPTIONS = re.compile(
    rf"(?::(?:{_EFFORT}|max|ultra|nitro|floor|exacto|online)|\((?:{_EFFORT})\)|\[1m\]|@(?!\d{{8}}$)[a-z][\w.,/-]*)+$"
)
"""How hard the model thinks, which host a router picks, and a long context window."""
_VARIANT = re.compile(rf"((?:.*/)?(?:gpt|claude)-.+)-(?:{_EFFORT}|(fast))")
"""Gateways put options into these models' names. Other makers' names with such an ending are other models."""
_LOCAL = ("local/", "ollama", "lmstudio/", "lm-studio/", "llama.cpp/", "llamacpp/", "vllm/")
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
    partial: bool = False
    """These are standard rates, for a tier that costs more by an unknown amount."""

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
    """In dollars. None if the model has no known price, and too little if its tariff `is_partial`."""
    found = rates(model, usage.context, at, settings)
    return found.cost(usage) if found else None


def rates(model: str | None, context: int, at: float, settings: Settings) -> Rates | None:
    return rates_in(tariff(model or "", settings), context, at)


def tariff(model: str, settings: Settings) -> Tariff:
    """`MODEL:fast` and the like name a service tier."""
    if settings.prices:
        standard, tier = _split(model)
        if own := _users(standard, f":{tier}" if tier else "", settings):
            return own
        if tier and (own := _users(standard, "", settings)):
            return _from_standard(own, tier)
    if model not in _looked_up:
        kept = _kept()
        _looked_up[model] = kept[model] if model in kept else _from_table(model)
    return _looked_up[model]


def is_partial(tariff: Tariff) -> bool:
    return bool(tariff) and tariff[0].partial


def cache_seconds(write: Usage) -> int:
    """How long the cache lasts after each use, going by the latest request that wrote to it."""
    return 3600 if write.cache_write_1h else CACHE_SECONDS


def keep(models: Iterable[str]) -> None:
    """Let later commands price these models without the table."""
    kept = _kept()
    if new := {model: tariff(model, Settings()) for model in models if model not in kept}:
        files.write_atomically(home.path(_FILE), msgspec.json.encode((_version(), kept | new)))


def undated(name: str) -> str:
    return _EDITION.sub("", name, count=1)


def _from_table(model: str) -> Tariff:
    standard, tier = _split(model)
    name = _OPTIONS.sub("", standard.lower())
    if name.startswith(_LOCAL):  # What a vendor charges for the same model says nothing of this one.
        return ()
    if name.endswith(":free"):
        return (Band(Rates(0, 0, 0, 0, 0)),)
    if found := _listed(name, tier):
        return found
    if tier:
        return _from_standard(_from_table(standard), tier)
    return _listed(match[1], match[2] or "") if (match := _VARIANT.fullmatch(name)) else ()


def _listed(name: str, tier: str) -> Tariff:
    from somtum.llm import price_table

    # A gateway that the table does not know is taken to pass on the price of what it names.
    while not (found := price_table.tariff(name, undated(name), tier)) and "/" in name:
        name = name.partition("/")[2]
    return found


def _split(model: str) -> tuple[str, str]:
    return (match[1], match[2]) if (match := _TIER.fullmatch(model)) else (model, "")


def _users(model: str, tier: str, settings: Settings) -> Tariff:
    plain = _OPTIONS.sub("", model)
    bare = plain.rpartition("/")[2]
    names = (model, model.rpartition("/")[2], plain, bare, undated(bare))
    own = next(filter(None, (settings.prices.get(name + tier) for name in names)), None)
    return (Band(filled_in(own.input, own.output, own.cache_read, own.cache_write, None)),) if own else ()


def _from_standard(standard: Tariff, tier: str) -> Tariff:
    """For a tier with no price of its own."""
    if tier not in _HALF_PRICE:
        return tuple(replace(band, partial=True) for band in standard)
    return tuple(replace(band, rates=Rates(*(rate / 2 for rate in astuple(band.rates)))) for band in standard)


@cache
def _version() -> str:
    from importlib.metadata import version

    return f"{_FORMAT} {version('genai-prices')} {version('somtum')}"


def _kept() -> dict[str, Tariff]:
    try:
        written_by, kept = msgspec.json.decode(home.path(_FILE).read_bytes(), type=tuple[str, dict[str, Tariff]])
    except (OSError, ValueError):
        return {}
    return kept if written_by == _version() else {}
