"""Reading a model's tariff out of genai-prices, offline. Importing this takes half a second."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time

from genai_prices import data_snapshot, types

from somtum.llm.prices import Band, Tariff, filled_in

_RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")


def tariff(name: str, undated: str, tier: str = "") -> Tariff:
    """Empty if the table lacks the model, or has no prices for this service tier of it."""
    model = _find(name)
    # The table matches many names by their start, and so takes claude-opus-4-10 for claude-opus-4-1.
    if model is None or _find(undated[:-1]) is model:
        return ()
    prices = model.prices if isinstance(model.prices, list) else [types.ConditionalPrice(prices=model.prices)]
    if tier:
        prices = _in_tier(model, prices, tier)
    if any(each.prices.input_mtok is None or each.prices.output_mtok is None for each in prices):
        return ()
    # The first prices also hold wherever no condition does.
    return tuple(band for n, each in enumerate(prices) for band in _bands(each.prices, each.constraint if n else None))


def _in_tier(model: types.ModelInfo, standard: list[types.ConditionalPrice], tier: str) -> list[types.ConditionalPrice]:
    """From the date on which the table first has the tier, and from each later change."""

    def start(when: object) -> date:
        return when.start_date if isinstance(when, types.StartDateConstraint) else date.min

    context = dict.fromkeys(("service_tier", "speed", "processing"), tier)
    own = {start(each.constraint) for each in model.price_variants or () if each.when.items() <= context.items()}
    later = {day for each in standard if own and (day := start(each.constraint)) > min(own)}
    return [
        types.ConditionalPrice(
            constraint=types.StartDateConstraint(day),
            prices=model.get_prices(datetime.combine(day, time(), UTC), context),
        )
        for day in sorted(own | later)
    ]


def _find(name: str) -> types.ModelInfo | None:
    provider, slash, model = name.partition("/")
    if not slash:
        provider, model = "aws" if "anthropic." in name else "", name
    # The table tells a bare name's maker by its start, and misses a few of OpenAI's.
    for each in [provider] if provider else [None, "openai"]:
        with suppress(LookupError):
            return data_snapshot.get_snapshot().find_provider_model(model, None, each, None)[1]
    return None


def _bands(
    prices: types.ModelPrice, when: types.StartDateConstraint | types.TimeOfDateConstraint | None
) -> Iterator[Band]:
    since = hours = None
    if isinstance(when, types.StartDateConstraint):
        since = datetime.combine(when.start_date, time(), UTC).timestamp()
    elif when:
        start, end = _seconds(when.start_time), _seconds(when.end_time)
        hours = start, (end - start) % 86_400
    listed = [getattr(prices, name) for name in _RATES]
    starts = {tier.start for price in listed if isinstance(price, types.TieredPrices) for tier in price.tiers}
    for above in sorted({-1, *starts}):
        million = [None if price is None else float(types.calc_unit_price(price, 1, above + 1, 1)) for price in listed]
        yield Band(filled_in(million[0] or 0, million[1] or 0, *million[2:]), above, since, hours)


def _seconds(moment: time) -> int:
    return int(datetime.combine(date(1970, 1, 2), moment, moment.tzinfo or UTC).timestamp())
