"""Find the requests that sent again what the one before had cached."""

from msgspec import Struct
from msgspec.structs import replace

from somtum.features.usage.outlines import Outline, size
from somtum.llm import prices
from somtum.model import Request

_SMALLEST = 1024
"""No vendor caches a shorter prefix, and some round to blocks."""


class Break(Struct, frozen=True, gc=False):
    tokens: int
    after_pause: bool
    reason: str
    had_it_held: Request
    """The request as it would have been billed."""


def find(outline: Outline) -> dict[int, Break]:
    """By step."""
    breaks: dict[int, Break] = {}
    latest: dict[str, Request] = {}
    lifetimes: dict[str, int] = {}
    compactions = set(outline.compactions)
    for number, step in enumerate(outline.steps, 1):
        if step.compaction or step.aside:
            continue
        before, latest[step.subagent] = latest.get(step.subagent), step
        if before and number not in compactions:
            lost = min(before.cache_read + before.cache_write, size(before), size(step)) - step.cache_read
            if lost >= _SMALLEST:
                breaks[number] = _break(before, step, lost, lifetimes.get(step.subagent, prices.CACHE_SECONDS))
        if step.cache_write:
            lifetimes[step.subagent] = prices.cache_seconds(step)
    return breaks


def _break(before: Request, step: Request, lost: int, lifetime: int) -> Break:
    rewritten = min(lost, step.cache_write)
    held = replace(
        step,
        cache_read=step.cache_read + lost,
        cache_write=step.cache_write - rewritten,
        input=step.input - (lost - rewritten),
    )
    if (idle := step.at - before.at) > lifetime:
        pause = f"{idle / 60:.0f} minutes" if idle < 7200 else f"{idle / 3600:.0f} hours"
        return Break(lost, True, f"after {pause} idle", held)
    reason = "the model changed" if step.model != before.model else "earlier context changed, or was evicted"
    return Break(lost, False, reason, held)
