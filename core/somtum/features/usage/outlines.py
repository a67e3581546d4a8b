"""A session's outline: its requests, and what entered its context between them.

It holds numbers and a few short redacted labels, and no price, so that it can outlive its transcript.
"""

from collections import defaultdict
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from somtum.model import Loaded, Request, RunningTotal

Kind = Literal["base", "prompt", "result", "call", "prose", "somtum", "hook", "boilerplate"]
Topic = Literal["start", "files", "commands", "conversation", "somtum", "unknown"]
Mix = dict[Topic, int]
"""Tokens."""

LARGEST_START = 150_000
"""No system prompt with its tools is larger than this."""
_AFTER_COMPACTION = 0.6


class Source(Struct, frozen=True, gc=False):
    """Where some text came from."""

    kind: Kind
    name: str
    detail: str = ""
    """A command, a path or a prompt's start."""
    topic: Topic = "conversation"

    @property
    def label(self) -> str:
        return f"{self.name}: {self.detail}" if self.detail else self.name


class Stay(Struct, array_like=True, gc=False):
    """Some text's time in the context: it entered at one step, and was last read at another."""

    tokens: int
    first: int = 0
    last: int = 0
    rereads: int = 0


class Item(Struct, frozen=True):
    rank: int
    source: Source
    stays: list[Stay]


class Cause(Struct, frozen=True):
    """A jump of the context, and what came in with it."""

    step: int
    growth: int
    source: Source
    explained: bool
    """The transcript's text accounts for a fair part of the jump."""


class Load(Loaded, frozen=True, kw_only=True, gc=False):
    after: int = 0
    """The last step without it."""


class Outline(Struct, frozen=True, kw_only=True):
    steps: list[Request]
    """Step 1 comes first."""
    compactions: list[int] = []
    """The steps that were the first after a compaction."""
    added: dict[int, Mix] = {}
    """What each step was the first to read. Steps that are known only from the store are missing."""
    prompted: list[int] = []
    """The steps that were the first to read a prompt."""
    items: list[Item] = []
    """Those that were read again the most, and all of Somtum's."""
    cause: Cause | None = None
    """The largest jump on the way to the biggest turn."""
    jump: Cause | None = None
    """The largest of all."""
    loaded: list[Load] = []
    """Its instructions files, and its MCP servers."""
    called: list[str] = []
    """The servers among those that it or its subagents used."""
    running_total: RunningTotal | None = None
    savings: tuple[int, int] = (0, 0)
    """How many, and their tokens."""


def size(step: Request) -> int:
    return step.context_size or step.context


def biggest(steps: list[Request]) -> int:
    """The step with the largest context, and the earliest of equals."""
    return max(range(len(steps)), key=lambda index: (not steps[index].aside, size(steps[index]))) + 1


def largest_jump(steps: list[Request], compactions: list[int]) -> tuple[int, int] | None:
    """The step at which a context grew the most, and by how much."""
    sizes: dict[str, int] = {}
    jumps = [(0, 0)]
    for number, step in enumerate(steps, 1):
        if not (step.aside or step.compaction):
            if step.subagent in sizes and number not in compactions:
                jumps.append((size(step) - sizes[step.subagent], -number))
            sizes[step.subagent] = size(step)
    growth, number = max(jumps)
    return (-number, growth) if growth else None


def with_requests(outline: Outline, stored: list[Request]) -> tuple[Outline, set[int]]:
    """The outline with the store's counts and its later requests, and the steps that the store has.

    The store lacks a step that a fork copied from another session. For the later ones, a compaction is told by the
    context's size.
    """
    by_time: dict[float, list[Request]] = defaultdict(list)
    for request in stored:
        by_time[request.at].append(request)
    steps, compactions, charged = list(outline.steps), list(outline.compactions), set[int]()
    for index, step in enumerate(steps):
        if candidates := by_time.get(step.at):
            gaps = [abs(each.total - step.total) for each in candidates]
            row = candidates.pop(gaps.index(min(gaps)))
            steps[index] = replace(row, subagent=step.subagent, compaction=step.compaction or row.compaction)
            charged.add(index + 1)
    before = next((step for step in reversed(steps) if not (step.subagent or step.aside)), None)
    for step in (request for left in by_time.values() for request in left):
        steps.append(step)
        charged.add(len(steps))
        if not (step.subagent or step.aside):
            if before and not step.compaction and (before.compaction or size(step) < size(before) * _AFTER_COMPACTION):
                compactions.append(len(steps))
            before = step
    return replace(outline, steps=steps, compactions=compactions), charged


def without_details(outline: Outline, kinds: tuple[Kind, ...]) -> Outline:
    def bare(source: Source) -> Source:
        return replace(source, detail="") if source.kind in kinds else source

    def bare_cause(cause: Cause | None) -> Cause | None:
        return cause and replace(cause, source=bare(cause.source))

    return replace(
        outline,
        items=[replace(item, source=bare(item.source)) for item in outline.items],
        cause=bare_cause(outline.cause),
        jump=bare_cause(outline.jump),
        loaded=[each for each in outline.loaded if each.kind == "server" or "result" not in kinds],
    )
