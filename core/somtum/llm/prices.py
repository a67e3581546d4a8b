"""What requests cost at API prices: by the user's own figures, or else by genai-prices.

The table is slow to import, so the tariffs of the models in use are kept in a file until it is upgraded.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version

import msgspec

from somtum.config import home
from somtum.kit import files
from somtum.llm import tariffs
from somtum.llm.tariffs import Band, Rates, Tariff
from somtum.model import Usage
from somtum.settings import Settings

NOTE = "Costs are at API prices. A subscription does not bill these amounts."

_FILE = "prices.json"
_EDITION = re.compile(r"(?:[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest|preview(?:-\d\d-\d{2,4})?))?(?:-v\d(?::\d)?)?$")

_looked_up: dict[str, Tariff] = {}


def cost(model: str | None, usage: Usage, at: float, settings: Settings) -> float | None:
    """In dollars. None if the model has no known price."""
    found = rates(model, usage.context, at, settings)
    return found.cost(usage) if found else None


def rates(model: str | None, context: int, at: float, settings: Settings) -> Rates | None:
    return tariffs.rates(tariff(model or "", settings), context, at)


def tariff(model: str, settings: Settings) -> Tariff:
    if settings.prices:
        name = model.rpartition("/")[2]
        if own := next(filter(None, map(settings.prices.get, (model, name, undated(name)))), None):
            return (Band(tariffs.filled_in(own.input, own.output, own.cache_read, own.cache_write, None)),)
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
