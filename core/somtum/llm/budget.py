"""The only way to call a model: enforce the daily budget, call the backend, and record what it cost."""

import json
import math

from somtum.hookspecs import Project
from somtum.llm import payers
from somtum.llm.payers import NotNowError
from somtum.model import BackendError, Call, Completion, Usage
from somtum.store import calls
from somtum.store.calls import Purpose
from somtum.text import tokens
from somtum.text.redaction import redact

__all__ = ["NotNowError", "OverBudgetError", "Purpose", "complete", "input_tokens", "reservation"]

MARGIN = 1.35
"""Other vendors' tokenizers make up to a third more of the same text than cl100k does."""


class OverBudgetError(NotNowError):
    pass


def input_tokens(call: Call) -> int:
    """The size of all that the call itself sends."""
    return sum(map(tokens.count, (call.system, call.prompt, json.dumps(call.schema) if call.schema else "")))


def reservation(call: Call, backend: str) -> Usage:
    most = math.ceil(input_tokens(call) * MARGIN) + payers.backend(backend).overhead
    return Usage(input=most, output=call.max_output)


def complete(call: Call, backend: str, project: Project, purpose: Purpose) -> Completion:
    """Make one call, outside any transaction. Its text must be redacted.

    Raises `NotNowError` if it did not start, and `BackendError` if it failed.
    """
    settings = project.settings
    runner = payers.backend(backend)
    payer, environ = payers.resolve(backend, settings)
    model = settings.extraction.model or runner.default_model
    most, budget = reservation(call, backend), settings.budget.daily_tokens
    row = calls.reserve(project.id, purpose, backend, model, most, budget)
    if row is None:
        raise OverBudgetError(
            f"The daily budget has {max(budget - calls.spent_today(), 0):,} tokens left, and this needs "
            f"{most.total:,}. Wait a day, or raise it: somtum config set budget.daily_tokens N"
        )
    try:
        completion = runner.complete(call, model, payer, environ)
    except Exception as error:  # noqa: BLE001 - a backend is a plugin
        usage = error.usage if isinstance(error, BackendError) else None
        calls.settle(row, "failed", usage)
        message = str(error) if isinstance(error, BackendError) else f"{type(error).__name__}: {error}"
        if key := environ.get(payer.key_variable or ""):
            message = message.replace(key, "[redacted]")
        raise BackendError(f"{backend}: {' '.join(redact(message, settings).split())[:300]}", usage) from None
    calls.settle(row, "done", completion.usage, completion.model)
    payers.pin_key(backend, project.id, environ)
    return completion
