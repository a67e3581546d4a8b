"""A plan's usage window as text."""

import time
from typing import NamedTuple

from somtum.features.usage.amounts import clock, duration, percent
from somtum.llm import limits


class Described(NamedTuple):
    agent: str
    window: str
    used: str
    resets: str
    read: str
    pace: str


def described(window: limits.Window) -> Described:
    now, name = time.time(), f"{limits.length(window.window_minutes)} {window.pool}"
    age = f"{duration(now - window.as_of)} ago"
    if window.expired:
        return Described(window.agent, name, "unknown", "has reset", age, f"was {percent(window.used_percent)} before")
    resets = f"{clock(window.resets_at)} (in {duration(window.resets_at - now)})" if window.resets_at else "unknown"
    return Described(window.agent, name, percent(window.used_percent), resets, age, _pace(window))


def _pace(window: limits.Window) -> str:
    if window.used_percent >= 100:
        return "full"
    if window.pace is None:
        return "too early to say" if window.resets_at else "unknown"
    if window.full_at and window.full_at < time.time():
        return "may be full by now"
    return f"full at {clock(window.full_at)}" if window.full_at else f"{window.pace:.0%} by the reset"
