"""What a new session would be given at each moment, and why. The hook's own code answers, and nothing is recorded."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from somtum import registry
from somtum.features.recall import explanation
from somtum.hookspecs import Harness, Project
from somtum.kit import shell
from somtum.memory import linked
from somtum.memory.visibility import View
from somtum.model import Addition, Event, Memory, PreRead, PromptSubmit, SessionStart, ToolResult
from somtum.runtime import dispatch, injection, installation
from somtum.runtime.injection import Block
from somtum.settings import Settings
from somtum.store import ledger, memories

_MAX_PASSED_OVER = 15


class Verdict(Struct, frozen=True):
    memory: Memory
    added: bool
    reason: str
    score: float = 0.0
    moment: str = ""
    """The first at which it is added, or the last at which its body is."""


class Other(Struct, frozen=True):
    """An addition that is no memory, such as a lesson."""

    section: str
    label: str
    added: bool
    moment: str


class Moment(Struct, frozen=True):
    name: str
    """`start`, `prompt`, `file` or `command`."""
    text: str
    """What the model is given."""
    tokens: int
    """Estimated."""
    notices: list[str]
    """What the user is told."""
    keys: list[str]
    """Of what is added: memories' ids, and others."""


class Explanation(Struct, frozen=True):
    agent: str
    text: str
    """Of all the moments."""
    moments: list[Moment]
    memories: list[Verdict]
    """Those that would be added come first."""
    others: list[Other]
    notes: list[str]


def _in_use(project: Project) -> list[Harness]:
    """The agents that may have this project's memories and are set up. Failing that, the first that may."""
    allows = project.settings.privacy.allows
    if set_up := [each for each in installation.installed() if allows(each.name)]:
        return set_up
    return sorted(registry.harnesses().values(), key=lambda each: not allows(each.name))[:1]


def default_harness(project: Project) -> Harness:
    return _in_use(project)[0]


def explain(
    project: Project,
    prompt: str = "",
    harness: Harness | None = None,
    *,
    files: Sequence[str] = (),
    command: str = "",
    error: str = "",
) -> Explanation:
    """A session starts, gets the prompt, opens the files, and runs the command, which fails if there is an `error`."""
    harness = harness or default_harness(project)
    moments: list[Moment] = []
    offers: list[tuple[str, Addition, bool]] = []
    with ledger.trial():
        for name, event in _events(project, harness, prompt, files, command, error):
            blocks, lines = dispatch.respond(harness, event, project, math.inf)
            size, keys = sum(each.tokens for each in blocks), [offer.key for each in blocks for offer in each.added]
            moments.append(Moment(name, injection.reply(blocks).context, size, lines, keys))
            offers += _outcomes(name, blocks)
    view = View(project, harness)
    considered, notes = explanation.near_misses(view, prompt.strip()) if prompt.strip() else ([], [])
    off = _switched_off(project.settings, harness)
    verdicts, others = _verdicts(view, offers, {memory.id: score for memory, _, score in considered})
    pins = [(memory, view.visibility(memory).reason, 0.0) for memory in memories.pinned(project.id)]
    for memory, reason, score in [each for each in pins + considered if each[0].id not in verdicts][:_MAX_PASSED_OVER]:
        verdicts.setdefault(memory.id, Verdict(memory, False, off or reason, score))
    return Explanation(
        harness.name,
        "".join(moment.text for moment in moments),
        moments,
        sorted(verdicts.values(), key=lambda verdict: not verdict.added),
        others,
        notes + ([f"Nothing is added, since {off}."] if off else []),
    )


def pins_that_do_not_fit(project: Project, among: Iterable[Memory]) -> dict[str, str]:
    """Why each is left out at a session's start, by id. It names the agents if only some leave it out."""
    pinned = {memory.id for memory in among if memory.pinned and not memory.deleted_at}
    harnesses = _in_use(project) if pinned else []
    left_out: dict[str, dict[str, str]] = {}
    for harness in harnesses:
        for each in explain(project, harness=harness).memories:
            if each.memory.id in pinned and each.moment and not each.added:
                left_out.setdefault(each.memory.id, {})[harness.title] = each.reason
    return {
        id: (f"in {' and '.join(reasons)}, " if len(reasons) < len(harnesses) else "") + next(iter(reasons.values()))
        for id, reasons in left_out.items()
    }


def _events(
    project: Project, harness: Harness, prompt: str, files: Sequence[str], command: str, error: str
) -> Iterator[tuple[str, Event]]:
    common: dict[str, Any] = {
        "agent": harness.name,
        "session": "explain",
        "directory": str(project.root),
        "trial": True,
    }
    yield "start", SessionStart(**common)
    if prompt.strip():
        yield "prompt", PromptSubmit(**common, prompt=prompt)
    for file in files:
        yield "file", PreRead(**common, paths=(str(project.root / file),))
    if command or error:
        effect = shell.effect(command)
        common |= {"tool": "shell", "command": command, "output": error, "failed": bool(error)}
        paths = tuple(str(project.root / path) for path in effect.paths)
        yield "command", ToolResult(**common, action=effect.action if command else "run", paths=paths)


def _outcomes(moment: str, blocks: list[Block]) -> Iterator[tuple[str, Addition, bool]]:
    for block in blocks:
        yield from ((moment, offer, True) for offer in block.added)
        yield from ((moment, offer, False) for offer in block.dropped)


def _verdicts(
    view: View, offers: list[tuple[str, Addition, bool]], scores: dict[str, float]
) -> tuple[dict[str, Verdict], list[Other]]:
    verdicts: dict[str, Verdict] = {}
    others: list[Other] = []
    for moment, offer, added in offers:
        if not (memory := offer.revision and linked.anywhere(view.project, offer.key, view.agent)):
            others.append(Other(offer.section.name, offer.label, added, moment))
        elif added or memory.id not in verdicts:
            reason = offer.reason if added else f"no room left under the cap. {offer.section.advice}".strip(". ")
            verdicts[memory.id] = Verdict(memory, added, reason, scores.get(memory.id, 0), moment)
    return verdicts, others


def _switched_off(settings: Settings, harness: Harness) -> str:
    if not settings.enabled or not settings.injection.enabled:
        return f"{'injection.' if settings.enabled else ''}enabled is false"
    return "" if settings.privacy.allows(harness.name) else f"{harness.name} is not in privacy.agents"
