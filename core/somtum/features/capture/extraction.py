"""Extract verified facts from turns. These functions touch no database, so they can be measured by themselves."""

from collections.abc import Callable, Sequence

from somtum.features.capture import answers, local, prompt
from somtum.features.capture.answers import Fact
from somtum.features.capture.verification import Context, Extraction, Verifier
from somtum.llm.budget import OverBudgetError
from somtum.model import BackendError, Call, Memory
from somtum.sessions.digest import Line
from somtum.store.rejections import Rejection
from somtum.text.redaction import redact

Ask = Callable[[Call], str]
"""Calls a model, and returns its answer."""


class UnreadableError(BackendError):
    """The answer was no list of memories. `start` is how it began, which may be a login or rate-limit notice."""

    def __init__(self, answer: str) -> None:
        super().__init__("the answer was not the JSON asked for")
        self.start = "" if "{" in answer else " ".join(answer.split())[:200]


def by_model(
    lines: Sequence[Line], known: Sequence[Memory], ask: Ask, most: int, max_output: int, context: Context
) -> Extraction:
    """At most `most` facts. The model is shown the `known` memories, which it may replace or confirm."""
    try:
        facts = _read(ask(prompt.extraction(lines, known, most, max_output)), ask, max_output, context)
    except BackendError as error:
        if not answers.is_refusal(error.start if isinstance(error, UnreadableError) else str(error)):
            raise
        # Asking again would buy the same refusal.
        found = by_rules(lines, most, context)
        return Extraction(found.statements, [*found.rejected, Rejection(cause="refused")])
    return Verifier(lines, known, context).verify(facts, most)


def by_rules(lines: Sequence[Line], most: int, context: Context) -> Extraction:
    return Verifier(lines, [], context).verify(local.facts(lines), most)


def _read(output: str, ask: Ask, max_output: int, context: Context) -> list[Fact]:
    try:
        return answers.facts(output)
    except ValueError as error:
        output, problem = redact(output, context.settings).strip(), str(error)
    unreadable = UnreadableError(output)
    if not output or answers.is_refusal(unreadable.start):
        raise unreadable
    try:
        facts = answers.facts(ask(prompt.repair(output[: 8 * max_output], problem, max_output)))
    except (ValueError, OverBudgetError):
        raise unreadable from None  # Waiting for budget would pay for the first call again every day.
    if not facts and "memories" not in output:
        raise unreadable  # A notice, put into JSON, is not "no memories".
    return facts
