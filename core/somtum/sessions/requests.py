"""Check and merge the requests that readers give. The status line uses it, so it imports nothing slow."""

from collections.abc import Iterable

from msgspec.structs import replace

from somtum.model import Record, Request

MOST_TOKENS = 10**10
"""In one request. Anything larger is damage, and would overflow the sums."""
YEAR_3000 = 32_503_680_000


def counted(record: Record, written_at: float) -> Request | None:
    """The record, if it is a request that its own session paid for.

    One with no time takes its file's. A tier becomes part of the model's name, as in `MODEL:fast`, since it has its
    own prices.
    """
    if not isinstance(record, Request) or record.inherited or record.total > MOST_TOKENS:
        return None
    if min(record.input, record.output, record.cache_read, record.cache_write) < 0:
        return None
    dated = 0 < record.at < YEAR_3000
    if record.model and dated and not record.tier and 0 <= record.cache_write_1h <= record.cache_write:
        return record
    return replace(
        record,
        model=f"{record.model}:{record.tier}" if record.model and record.tier else record.model or "unknown",
        tier="",
        at=record.at if dated else written_at,
        cache_write_1h=min(max(record.cache_write_1h, 0), record.cache_write),
    )


def merged(one: Request, other: Request) -> Request:
    """Two sights of one request, with the same result in either order. The longer name says more of the model."""
    return replace(
        one,
        at=min(one.at, other.at),
        model=max(one.model, other.model, key=lambda model: (model != "unknown", len(model), model)),
        input=max(one.input, other.input),
        output=max(one.output, other.output),
        cache_read=max(one.cache_read, other.cache_read),
        cache_write=max(one.cache_write, other.cache_write),
        cache_write_1h=max(one.cache_write_1h, other.cache_write_1h),
        context_size=max(one.context_size, other.context_size),
        compaction=one.compaction or other.compaction,
        aside=one.aside or other.aside,
    )


def distinct(requests: Iterable[Request]) -> dict[str, Request]:
    found: dict[str, Request] = {}
    for request in requests:
        found[request.key] = merged(found[request.key], request) if request.key in found else request
    return found
