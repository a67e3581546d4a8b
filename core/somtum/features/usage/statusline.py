"""`somtum statusline`: one line for an agent's status line, from its JSON on stdin.

The agent runs it after every message, so it imports little and leaves scans to a process of their own.
"""

import contextlib
import os
import sys
import time
from collections.abc import Mapping
from typing import Any, NoReturn

from msgspec.structs import replace

from somtum import registry, store
from somtum.config import home
from somtum.features.usage import live
from somtum.features.usage.amounts import clock, dollars, duration, percent, short
from somtum.hookspecs import Harness
from somtum.kit import files, jsonl
from somtum.llm import limits, prices
from somtum.model import Limit, SomtumError, Status, Usage

_STATE = "statusline.agent"
"""Names the agent that last asked, since finding all plugins is slow. Its time is that of the last scan."""
_LARGE_CONTEXT = 50_000
_SCAN_SECONDS, _IDLE_SCAN_SECONDS = 60, 600


def main() -> NoReturn:
    """It always exits 0, since an agent shows nothing for a command that fails."""
    store.go_without_postgres()
    try:
        payload = None if sys.stdin.isatty() else jsonl.decode(sys.stdin.buffer.read(), jsonl.OBJECT)
        os.write(1, f"{line(payload or {})}\n".encode())
    except SomtumError as error:
        os.write(2, f"Error: {error}\n".encode())
    except Exception as error:  # noqa: BLE001 - the edge of the program
        home.log_failure("in the status line", error)
    os._exit(0)


def line(payload: Mapping[str, Any]) -> str:
    harness, status = _translated(payload)
    figures = None
    try:
        figures = live.figures(harness, status)
    except Exception as error:  # noqa: BLE001 - what the agent passed can still be shown
        home.log_failure("in the status line", error)
    last = figures.recent[-1] if figures and figures.recent else None
    readings = [_dated(limit, last.at if last else 0) for limit in status.limits if limits.is_valid(limit)]
    with contextlib.suppress(OSError):
        limits.record(harness.name, readings)
        _scan_if_due(_SCAN_SECONDS if figures and figures.ahead else _IDLE_SCAN_SECONDS)
    context = status.context if status.context is not None else (last.context_size or last.context) if last else 0
    parts = [f"{short(context)} context" if context else "", *_costs(status, figures)]
    parts += [_window(each) for each in limits.windows(harness.name) if readings and not each.expired]
    parts += [_cache_warning(status, figures, context) if figures and last and context >= _LARGE_CONTEXT else ""]
    return " · ".join(filter(None, parts))


def _translated(payload: Mapping[str, Any]) -> tuple[Harness, Status]:
    with contextlib.suppress(OSError, ValueError, SomtumError):
        harness = registry.harness(home.path(_STATE).read_text(encoding="utf-8"))
        if status := harness.status(payload):
            return harness, status
    for harness in registry.harnesses().values():
        if status := harness.status(payload):
            with contextlib.suppress(OSError):
                files.write_atomically(home.folder() / _STATE, harness.name)
            return harness, status
    raise SomtumError("This reads an agent's status JSON on stdin. To set it up, run: somtum init --statusline")


def _dated(limit: Limit, last_request: float) -> Limit:
    """An idle session repeats what its last request was told, which must not pass for news."""
    opened = (limit.resets_at or limit.at) - limit.window_minutes * 60
    return replace(limit, at=last_request) if opened <= last_request < limit.at else limit


def _scan_if_due(seconds: int) -> None:
    if not 0 <= time.time() - home.path(_STATE).stat().st_mtime < seconds:
        from somtum.kit import processes

        home.path(_STATE).touch()
        processes.detach([*home.command(), "statusline", "--scan"], home.path(), home.child_environ())


def _costs(status: Status, figures: live.Figures | None) -> list[str]:
    def text(cost: live.Cost) -> str:
        return dollars(cost.dollars) + "+" * (not cost.complete) if cost.complete or cost.dollars else dollars(None)

    agents_own = [f"{dollars(status.cost_usd)} session"] if status.cost_usd else []
    if figures is None:
        return agents_own
    if agents_own and not figures.session.dollars:  # Its transcript is not written yet, or its model has no price.
        today = live.Cost(figures.today.dollars + (status.cost_usd or 0), figures.today.complete)
        return [*agents_own, f"{text(today if figures.session.complete else figures.today)} today"]
    return [f"{text(figures.session)} session", f"{text(figures.today)} today"]


def _window(window: limits.Window) -> str:
    text = f"{limits.length(window.window_minutes)} {percent(window.used_percent)}"
    return f"{text} until {clock(window.resets_at)}" if window.resets_at and window.used_percent >= 50 else text


def _cache_warning(status: Status, figures: live.Figures, context: int) -> str:
    last = figures.recent[-1]
    if not any(each.cache_read or each.cache_write for each in figures.recent):
        return ""
    lifetime = prices.cache_seconds(next((each for each in reversed(figures.recent) if each.cache_write), last))
    left = (status.cache_expires_at or last.at + lifetime) - time.time()
    if left > min(lifetime * 0.4, 600):
        return ""
    rewrite = Usage(cache_write=context, cache_write_1h=context if lifetime > prices.CACHE_SECONDS else 0)
    rates = prices.rates_in(figures.tariff, context, time.time())
    price = f"costs ~{dollars(rates.cost(rewrite))}" if rates else f"resends {short(context)}"
    when = f"expires in {duration(left)}, then" if left > 0 else "expired:"
    return f"cache {when} next prompt {price}"
