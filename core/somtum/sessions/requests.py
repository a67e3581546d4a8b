"""The two rules by which requests are counted, in the store and in one session's report alike."""

from collections.abc import Iterable

from msgspec.structs import replace

from somtum.model import Record, Request

MOST_TOKENS = 10**10
"""In one request. Anything larger is damage, and would overflow the sums."""
_YEAR_3000 = 32_503_680_000


def counted(record: Record, written_at: float) -> Request | None:
    """The record, if it is a request that its own session paid for. One with no time takes its file's."""
    if not isinstance(record, Request) or record.inherited or record.total > MOST_TOKENS:
        return None
    if min(record.input, record.output, record.cache_read, record.cache_write) < 0:
        return None
    if record.model and 0 < record.at < _YEAR_3000 and 0 <= record.cache_write_1h <= record.cache_write:
        return record
    return replace(
        record,
        model=record.model or "unknown",
        at=record.at if 0 < record.at < _YEAR_3000 else written_at,
        cache_write_1h=min(max(record.cache_write_1h, 0), record.cache_write),
    )


def merged(one: Request, other: Request) -> Request:
    """Two sights of one request, with the same result in either order."""
    return replace(
        one,
        at=min(one.at, other.at),
        model=max(one.model, other.model, key=lambda model: (model != "unknown", model)),
        input=max(one.input, other.input),
        output=max(one.output, other.output),
        cache_read=max(one.cache_read, other.cache_read),
        cache_write=max(one.cache_write, other.cache_write),
        cache_write_1h=max(one.cache_write_1h, other.cache_write_1h),
    )


def distinct(requests: Iterable[Request]) -> dict[str, Request]:
    found: dict[str, Request] = {}
    for request in requests:
        found[request.key] = merged(found[request.key], request) if request.key in found else request
    return found
