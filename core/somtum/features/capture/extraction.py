"""Extract verified facts from turns. These functions touch no database, so they can be measured by themselves."""

from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct

from somtum.features.capture import local, prompt
from somtum.features.capture.prompt import Fact
from somtum.features.capture.verification import Context, Verifier
from somtum.llm.budget import OverBudgetError
from somtum.memory.write import Statement
from somtum.model import BackendError, Call, Memory
from somtum.sessions.digest import Line
from somtum.text.redaction import redact

Ask = Callable[[Call], str]
"""Calls a model, and returns its answer."""


class Extraction(Struct, frozen=True):
    statements: list[Statement]
    rejected: int


class UnreadableError(BackendError):
    """The answer was no list of memories. `start` is how it began, which may be a login or rate-limit notice."""

    def __init__(self, answer: str) -> None:
        super().__init__("the answer was not the JSON asked for")
        self.start = "" if "{" in answer else " ".join(answer.split())[:150]


def by_model(
    lines: Sequence[Line], known: Sequence[Memory], ask: Ask, most: int, max_output: int, context: Context
) -> Extraction:
    """At most `most` facts. The model is shown the `known` memories, which it may replace or confirm."""
    output = ask(prompt.extraction(lines, known, most, max_output))
    try:
        facts = prompt.facts(output)
    except (msgspec.DecodeError, RecursionError) as error:
        facts = _repaired(redact(output, context.settings).strip(), str(error), ask, max_output)
    return _verified(facts, lines, known, most, context)


def by_rules(lines: Sequence[Line], nearest: local.Nearest, most: int, context: Context) -> Extraction:
    facts, known = local.extract(lines, nearest, most)
    return _verified(facts, lines, known, most, context)


def _repaired(output: str, problem: str, ask: Ask, max_output: int) -> list[Fact]:
    if not output:
        raise UnreadableError(output)
    try:
        facts = prompt.facts(ask(prompt.repair(output[: 8 * max_output], problem, max_output)))
    except (msgspec.DecodeError, RecursionError, OverBudgetError):
        raise UnreadableError(output) from None  # Waiting for budget would pay for the first call again every day.
    if not facts and "memories" not in output:
        raise UnreadableError(output)  # A notice, put into JSON, is not "no memories".
    return facts


def _verified(
    facts: Sequence[Fact], lines: Sequence[Line], known: Sequence[Memory], most: int, context: Context
) -> Extraction:
    statements = Verifier(lines, known, context).statements(facts, most)
    return Extraction(statements, len(facts) - len(statements))
