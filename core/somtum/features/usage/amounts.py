"""Tokens, dollars and times as short text."""

import time


def short(number: float) -> str:
    """To three figures, as in 12.3M."""
    rounded = float(f"{number:.3g}")
    size, unit = next((each for each in ((1e9, "B"), (1e6, "M"), (1e3, "K")) if abs(rounded) >= each[0]), (1, ""))
    return f"{rounded / size:.12f}".rstrip("0").rstrip(".") + unit


def dollars(cost: float | None, *, precise: bool = False) -> str:
    if cost is None:
        return "unpriced"
    if precise:
        return f"${cost:,.4f}"
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def percent(used: float) -> str:
    """A window reads 100% only once it is full."""
    return f"{99 if 99 < used < 100 else used:.0f}%"


def duration(seconds: float) -> str:
    """As in 40s, 12m, 2h 05m or 3d 4h."""
    minutes = int(seconds // 60)
    if minutes < 60:
        return f"{minutes}m" if minutes > 0 else f"{max(seconds, 0):.0f}s"
    return f"{minutes // 60}h {minutes % 60:02}m" if minutes < 1440 else f"{minutes // 1440}d {minutes // 60 % 24}h"


def clock(at: float) -> str:
    """A local time, with its weekday or its date unless it is today's."""
    moment, near = time.localtime(at), abs(at - time.time()) < 6 * 86_400
    return time.strftime(
        "%H:%M" if moment[:3] == time.localtime()[:3] else "%a %H:%M" if near else "%m-%d %H:%M", moment
    )
