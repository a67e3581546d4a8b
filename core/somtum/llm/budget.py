"""The only way to call a model: enforce the daily budget, call the backend, and record what it cost."""

import json
import math

from somtum.hookspecs import Project
from somtum.llm import pauses, payers, reset_times, routes, small_contexts
from somtum.llm.payers import Destination
from somtum.model import BackendError, Call, Completion, NotNowError, SomtumError, Usage
from somtum.settings import Settings
from somtum.store import calls
from somtum.store.calls import Purpose
from somtum.text import tokens
from somtum.text.redaction import redact

__all__ = ["NotNowError", "OverBudgetError", "Purpose", "complete", "destination", "input_tokens", "reservation"]

MARGIN = 1.35
"""Other vendors' tokenizers make up to a third more of the same text than cl100k does."""


class OverBudgetError(NotNowError):
    pass


def input_tokens(call: Call) -> int:
    """The size of all that the call itself sends."""
    return sum(map(tokens.count, (call.system, call.prompt, json.dumps(call.schema) if call.schema else "")))


def reservation(call: Call, backend: str) -> Usage:
    """The most that the call can cost. Each further request also sends the answers before it."""
    first, requests = math.ceil(input_tokens(call) * MARGIN) + payers.backend(backend).overhead, _requests(backend)
    return Usage(input=sum(first + n * call.max_output for n in range(requests)), output=requests * call.max_output)


def room(call: Call, backend: str, budget: float) -> float:
    """How many more tokens the call could send, and still be reserved within this budget."""
    return (budget - reservation(call, backend).total) / MARGIN / _requests(backend)


def _requests(backend: str) -> int:
    return getattr(payers.backend(backend), "max_requests", 1)


def destination(backend: str, project: Project, purpose: Purpose) -> Destination:
    """Where this text would go now. Raises `NotNowError` if it may not go, or has to wait."""
    found = routes.destination(backend, project, purpose)
    pauses.check(found, project.settings)
    return found


def complete(call: Call, backend: str, project: Project, purpose: Purpose) -> Completion:
    """Make one call, outside any transaction. Its text must be redacted.

    Raises `NotNowError` if its work should wait, and `BackendError` if it failed.
    """
    settings, to = project.settings, destination(backend, project, purpose)
    most, budget = reservation(call, backend), settings.budget.daily_tokens
    row = calls.reserve(project.id, purpose, backend, to.model, most, budget)
    if row is None:
        raise OverBudgetError(
            f"The daily budget has {max(budget - calls.spent_today(), 0):,} tokens left, and this needs "
            f"{most.total:,}. Wait a day, or raise it: somtum config set budget.daily_tokens N"
        )
    try:
        completion = payers.backend(backend).complete(call, to.model, to.payer, to.environ)
        if _is_limit_notice(completion.text):
            raise BackendError(completion.text, completion.usage)
    except NotNowError as error:
        calls.settle(row, "failed", Usage())
        again = (
            to.allowed.command if to.allowed else f"somtum config set extraction.backend {settings.extraction.backend}"
        )
        raise NotNowError(f"{error} To use it: {again}") from None
    except Exception as error:  # noqa: BLE001 - a backend is a plugin
        raise _failed(row, error, to, settings) from None
    calls.settle(row, "done", completion.usage, completion.model)
    payers.pin_key(to, project.id)
    pauses.note_model(to, completion.model, settings)
    small_contexts.check(call, completion.usage, to)
    return completion


def _is_limit_notice(answer: str) -> bool:
    """Some gateways give it as the model's answer. One about the session's own rate limits is longer, or JSON."""
    plain = len(answer) < 300 and not set(answer) & set("{[")
    return plain and reset_times.is_limit(answer) and reset_times.in_message(answer) is not None


def _failed(row: int, error: Exception, to: Destination, settings: Settings) -> SomtumError:
    known = error if isinstance(error, BackendError) else BackendError(f"{type(error).__name__}: {error}")
    message = str(known)
    for name in (to.payer.key_variable, *(to.payer.route.keys if to.payer.route else ())):
        message = message.replace(key, "[redacted]") if (key := to.environ.get(name or "")) else message
    shown = f"{to.backend}: {' '.join(redact(message, settings).split())[:300]}"
    is_limit = known.retry_at or reset_times.is_limit(message)
    calls.settle(row, "failed", known.usage or (Usage() if is_limit else None))
    if is_limit:
        return pauses.note_limit(to, shown, known.retry_at or reset_times.in_message(message))
    return BackendError(shown, known.usage)
