"""Cutting a session's waiting lines into requests. Backfill's estimate and the worker both come through here."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from somtum import registry
from somtum.features.capture import prompt
from somtum.hookspecs import Project
from somtum.llm import budget, payers
from somtum.memory.searching import nearest
from somtum.model import Call, Memory
from somtum.sessions.digest import Line
from somtum.settings import Settings
from somtum.text import tokens
from somtum.text.redaction import redact

KNOWN = 8
"""How many of the nearest memories the model sees."""
_KNOWN_TOKENS = 600
_SMALLEST = 500
_LOCAL_CHARS = 2_000_000
_QUERY_CHARS = 2000


def size(line: Line) -> int:
    return tokens.count(prompt.entry(line)) + 1


def too_small(lines: Iterable[Line], settings: Settings) -> bool:
    total = 0
    return not any((total := total + size(line)) >= settings.extraction.min_new_tokens for line in lines)


def batches(lines: Iterable[Line], settings: Settings, backend: str, failures: int = 0) -> Iterator[list[Line]]:
    """The lines of each request. A failure halves them, in case the model could not take so many."""
    if backend == payers.LOCAL:
        return _filled(lines, lambda line: len(line.text), _LOCAL_CHARS)
    empty = prompt.extraction([], [], 1, max_output(settings, failures))
    # A request that needed the whole of a day's budget might never find a day to itself.
    affordable = budget.room(empty, backend, settings.budget.daily_tokens / 2)
    allowed = settings.extraction.max_request_tokens - budget.input_tokens(empty)
    room = int(min(allowed, affordable)) - _KNOWN_TOKENS
    return _filled(lines, size, max(room >> min(failures, 4), _SMALLEST))


def _filled(lines: Iterable[Line], measure: Callable[[Line], int], room: int) -> Iterator[list[Line]]:
    batch: list[Line] = []
    used = 0
    for line in lines:
        needs = measure(line)
        if batch and used + needs > room:
            yield batch
            batch, used = [], 0
        batch.append(line)
        used += needs
    if batch:
        yield batch


def max_output(settings: Settings, failures: int) -> int:
    """Thinking counts as output. A failure doubles it, in case the answer was cut off."""
    wanted = (1000 + 200 * min(settings.extraction.max_observations_per_session, 30)) << min(failures, 1)
    return min(wanted, max(settings.budget.daily_tokens // 4, _SMALLEST))


def call(batch: Sequence[Line], project: Project, backend: str, most: int) -> Call:
    return prompt.extraction(batch, known(batch, project, backend), most, max_output(project.settings, 0))


def _may_see_memories(backend: str, settings: Settings) -> bool:
    agents = (harness.name for harness in registry.harnesses().values() if harness.backend == backend)
    return all(settings.privacy.allows(agent) for agent in agents)


def known(batch: Sequence[Line], project: Project, backend: str) -> list[Memory]:
    """The memories to show the model: the nearest to each recent prompt and to the closing words, taken in turn."""
    if not _may_see_memories(backend, project.settings):
        return []
    asked = [line.text for line in batch if line.role in ("user", "relayed")][-2 * KNOWN :]
    said = [line.text for line in batch if line.role == "agent"][-2:]
    rankings = [nearest(project, text[:_QUERY_CHARS], KNOWN) for text in dict.fromkeys(asked[::-1] + said)]
    found = {ranking[rank].id: ranking[rank] for rank in range(KNOWN) for ranking in rankings if rank < len(ranking)}
    return [replace(each, title=redact(each.title, project.settings)) for each in list(found.values())[:KNOWN]]
