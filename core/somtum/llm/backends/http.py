"""What the HTTP backends share: checking an endpoint, a real deadline, and what a failure cost."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from urllib.parse import urlsplit

from somtum.llm import reset_times
from somtum.model import BackendError, Completion, SomtumError, Usage

_GATEWAY_LOST_IT = (502, 504, 524)
_BUSY = (429, 503, 529)


def endpoint(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc and not parts.query
    except ValueError:
        valid = False
    if not valid:
        raise SomtumError(
            "The endpoint must be an http or https address with no key in it. "
            "Set one: somtum config set extraction.base_url URL"
        )
    return url


def within(seconds: float, request: Callable[[], Completion]) -> Completion:
    """A socket's timeout starts anew with each byte, so a server that trickles would hold the worker for ever."""
    results = SimpleQueue[Completion | Exception]()

    def run() -> None:
        try:
            results.put(request())
        except Exception as error:  # noqa: BLE001 - raised again below
            results.put(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        result = results.get(timeout=seconds)
    except Empty:
        raise BackendError(f"no answer in {seconds:g} s") from None
    if isinstance(result, Exception):
        raise result
    return result


def refusal(status: int, body: object, retry_after: str | None = None) -> BackendError:
    """An error status is not billed, unless a gateway gave up on a model that was at work."""
    while isinstance(body, dict):
        body = body.get("error") or body.get("message") or body.get("detail") or ""
    message = "a redirect, which is not followed with a key" if 300 <= status < 400 else body
    retry_at = reset_times.in_header(retry_after) if status in _BUSY else None
    return BackendError(f"HTTP {status}: {message}", None if status in _GATEWAY_LOST_IT else Usage(), retry_at)


def connection_failure(url: str | None, error: BaseException) -> BackendError:
    """For an error of the HTTP library. A request that was never sent cost nothing."""
    never_sent = type(error).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError")
    return BackendError(f"{url}: {error}", Usage() if never_sent else None)


def unfinished(reason: str, usage: Usage | None) -> BackendError:
    what = "the model refused to answer" if reason in ("refusal", "content_filter") else "the answer was cut off"
    return BackendError(f"{what} ({reason})", usage)
