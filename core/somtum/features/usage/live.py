"""A running session's cost: what the store has counted, plus what its transcripts have gained since."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

import msgspec
from msgspec import Struct

from somtum import config
from somtum.hookspecs import Harness
from somtum.kit import files
from somtum.kit.jsonl import identity
from somtum.llm import prices
from somtum.model import Request, Status
from somtum.sessions import requests
from somtum.store import live_usage

_MOST_UNCOUNTED_BYTES = 1_000_000
"""A larger transcript is counted into the store at once, and not read whole at every redraw."""
_RECENT = 20


class Cost(Struct):
    dollars: float
    complete: bool


class Figures(Struct, frozen=True, kw_only=True):
    session: Cost
    today: Cost
    """Of all agents and projects."""
    recent: list[Request]
    """The latest requests of its own conversation, in order."""
    tariff: prices.Tariff
    """The last one's."""
    ahead: bool
    """The transcripts hold more than the store."""


def figures(harness: Harness, status: Status) -> Figures:
    try:
        if found := _figures(harness, status, scanned=False):
            return found
    except live_usage.Error:  # There is no store yet, or it is from an earlier release.
        pass
    from somtum.sessions import counting

    counting.scan()
    found = _figures(harness, status, scanned=True)
    assert found
    return found


def _figures(harness: Harness, status: Status, *, scanned: bool) -> Figures | None:
    path = Path(status.transcript) if status.transcript else None
    transcript = harness.describe(path) if path else None
    with closing(live_usage.Snapshot(harness.name, transcript.session if transcript else status.session)) as store:
        counted, tariffs = store.files(), dict[str, prices.Tariff]()
        uncounted = path and not scanned and not counted.get(os.fsencode(path), ("",))[0] and files.stamp(path)
        if uncounted and uncounted[1] > _MOST_UNCOUNTED_BYTES:
            return None

        def gained(path: Path) -> Iterator[Request]:
            before, bookmark = counted.get(os.fsencode(path), ("", None))
            if (version := harness.version(path)) and identity(version.tag) != before:
                # `sessions.reader` would take longer to import than the whole status line may.
                records = (each for each in harness.read_from(path, bookmark, turns=False) if isinstance(each, Request))
                yield from filter(None, (requests.counted(each, version.modified_at) for each in records))

        def tariff(model: str) -> prices.Tariff:
            if model not in tariffs:
                kept = store.tariff(model)
                tariffs[model] = (
                    msgspec.json.decode(kept, type=prices.Tariff) if kept else prices.tariff(model, config.load())
                )
            return tariffs[model]

        own = list(gained(transcript.path)) if transcript else []
        theirs = [each for child in harness.subagents(transcript) for each in gained(child)] if transcript else []
        new = requests.distinct([*own, *theirs])
        known, midnight = store.known(new), time.mktime(date.today().timetuple())
        session, today = Cost(*store.session_cost()), Cost(*store.cost_since(midnight))
        for key, request in new.items():
            changes = [(1, requests.merged(known[key], request)), (-1, known[key])] if key in known else [(1, request)]
            for sign, each in changes:
                rates = prices.rates_in(tariff(each.model), each.context, each.at)
                for cost in [session, today] if each.at >= midnight else [session]:
                    cost.dollars += sign * rates.cost(each) if rates else 0
                    cost.complete &= bool(rates) and not prices.is_partial(tariff(each.model))
        steps = [*store.latest(_RECENT), *(each for each in own if not (each.subagent or each.aside))]
        recent = sorted(requests.distinct(steps).values(), key=lambda each: each.at)[-_RECENT:]
        last = tariff(recent[-1].model) if recent else ()
        return Figures(session=session, today=today, recent=recent, tariff=last, ahead=bool(new))
