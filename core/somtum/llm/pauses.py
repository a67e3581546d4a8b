"""When a payer is not to be called: during or near a usage limit, and after a dearer model has answered."""

import shlex
import time

from somtum import registry
from somtum.kit.jsonl import identity
from somtum.llm import limits, payers, prices
from somtum.llm.payers import Destination
from somtum.model import NotNowError, Usage
from somtum.settings import Settings
from somtum.store import pauses
from somtum.store.pauses import Pause
from somtum.store.stored_sessions import LONGEST_WAIT

GUESSED_SECONDS = 300
_PLAN_RECHECK_SECONDS = 3600
"""A vendor may reset a window early, and a user may upgrade the plan."""
_TYPICAL = Usage(input=10_000, output=1000)


def key(destination: Destination) -> str:
    payer = destination.payer
    return identity(destination.backend, destination.model, payer.endpoint, payer.key_fingerprint, payer.route)


def check(destination: Destination, settings: Settings) -> None:
    """Every model call passes here first. Raises `NotNowError` if it must wait."""
    known, now = pauses.of(key(destination)), time.time()
    for limit in filter(None, (known.get("limit"), known.get("guessed_limit"))):
        if now < limit.amount <= now + LONGEST_WAIT:
            raise _waiting(limit)
    _check_plan(destination)
    if (dearer := known.get("dearer_model")) and dearer.text not in settings.extraction.allowed_models:
        models = shlex.quote(",".join([*settings.extraction.allowed_models, dearer.text]))
        raise NotNowError(
            f"{destination.backend} was asked for {destination.model}, but {dearer.text} answered, which may cost "
            f"much more. Once you have changed that, run somtum capture --retry. "
            f"To go on with {dearer.text}: somtum config set extraction.allowed_models {models} --global"
        )


def _check_plan(destination: Destination) -> None:
    """The last tenth of a plan's window is left to the user. A key or a cloud account has no such window.

    A login behind a gateway does: the gateway passes it on to the vendor.
    """
    for harness in registry.harnesses().values():
        if harness.backend == destination.backend and (window := limits.nearly_full(harness.name)):
            route, until = payers.route_of(destination.backend, destination.payer), limits.ends_at(window)
            if route and route.account == "login":
                raise NotNowError(
                    f"{harness.title}'s {limits.length(window.window_minutes)} window is {window.used_percent:.0f}% "
                    f"used. Work resumes after {_local(until)}. See: somtum limits",
                    min(until, time.time() + _PLAN_RECHECK_SECONDS),
                )


def _local(at: float) -> str:
    return time.strftime("%d %b %H:%M", time.localtime(at))


def note_limit(destination: Destination, message: str, ends_at: float | None) -> NotNowError:
    now = time.time()
    if ends_at and ends_at > now:
        limit = Pause(key(destination), "limit", min(ends_at, now + LONGEST_WAIT), message)
    else:
        limit = Pause(key(destination), "guessed_limit", now + GUESSED_SECONDS, message)
    pauses.put(limit)
    return _waiting(limit)


def _waiting(limit: Pause) -> NotNowError:
    until = _local(limit.amount)
    return NotNowError(
        f"A usage limit was reached ({limit.text.rstrip('.')}). Work resumes after {until}.", limit.amount
    )


def note_model(destination: Destination, answered: str | None, settings: Settings) -> None:
    if answered and _is_dearer(answered, destination, settings):
        pauses.put(Pause(key(destination), "dearer_model", text=answered[:200]))


def _is_dearer(answered: str, destination: Destination, settings: Settings) -> bool:
    """A model with no known price counts as dearer, unless the one asked for has none either."""
    asked, route = destination.model or answered, payers.route_of(destination.backend, destination.payer)
    if route and route.kind == "local":
        return False
    plain, given = (prices.undated(name.rpartition("/")[2].lower()) for name in (asked, answered))
    if plain == given or (plain.isalpha() and plain in given):  # An alias stands for any of its family.
        return False
    expected = getattr(payers.backend(destination.backend), "aliases", {}).get(asked, asked)
    before, after = (prices.cost(name, _TYPICAL, time.time(), settings) for name in (expected, answered))
    return before is not None if after is None else after > (before or 0)
