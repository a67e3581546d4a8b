"""A session's outline: its requests, and what entered its context between them.

It holds numbers and a few short redacted labels, and no price, so that it can outlive its transcript.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from somtum.features.usage.totals import cut
from somtum.kit import fence
from somtum.model import Compaction, Record, Request, RunningTotal, Saving, Turn
from somtum.sessions import requests
from somtum.settings import Settings
from somtum.text.redaction import redact

RANKED = 10
LABEL_CHARS = 80
_BYTES_PER_TOKEN = 4


Kind = Literal["base", "prompt", "result", "call", "prose", "somtum", "hook", "boilerplate"]
_NAMES: dict[Kind, str] = {
    "prose": "The agent's replies",
    "hook": "Text from other hooks",
    "boilerplate": "Instructions, reminders and summaries",
}
_KINDS: dict[str, Kind] = {"prose": "prose", "added": "hook", "boilerplate": "boilerplate"}
_WRITTEN_BY_THE_MODEL = ("prose", "call")


class Source(Struct, frozen=True, gc=False):
    """Where some text came from."""

    kind: Kind
    name: str
    detail: str = ""
    """A command, a path or a prompt's start."""

    @property
    def label(self) -> str:
        return f"{self.name}: {self.detail}" if self.detail else self.name


_BASE, _KEPT = Source("base", "System prompt and tools"), Source("base", "Kept through a compaction")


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
    """The largest jump of the context on the way to the biggest turn."""

    step: int
    growth: int
    source: Source
    explained: bool
    """The transcript's text accounts for a fair part of the jump."""


class Outline(Struct, frozen=True, kw_only=True):
    steps: list[Request]
    """Step 1 comes first."""
    compactions: list[int] = []
    """The steps that were the first after a compaction."""
    items: list[Item] = []
    """Those that were read again the most, and all of Somtum's."""
    cause: Cause | None = None
    running_total: RunningTotal | None = None
    savings: tuple[int, int] = (0, 0)
    """How many, and their tokens."""


Piece = tuple[Source, Stay]


class _Context:
    """What one conversation holds until it is compacted. Each subagent has its own."""

    def __init__(self) -> None:
        self.reply: list[Piece] = []
        """What the last request wrote, where the transcript had it ahead of that request."""
        self.waiting: list[Piece] = []
        self.steps: list[tuple[str, list[Piece]]] = []
        """Each request's key, with what it was the first to read."""

    def request(self, key: str) -> None:
        read = len(self.waiting)
        while read and self.waiting[read - 1][0].kind in _WRITTEN_BY_THE_MODEL:
            read -= 1
        self.steps.append((key, self.reply + self.waiting[:read]))
        self.reply, self.waiting = self.waiting[read:], []


class _Reading:
    def __init__(self, directory: str | None, settings: Settings) -> None:
        self.directory, self.settings = directory, settings
        self.requests: dict[str, Request] = {}
        self.current: dict[str, _Context] = defaultdict(_Context)
        self.compacted: list[_Context] = []
        self.running_total: RunningTotal | None = None
        self.savings: list[int] = []
        self.prompts = 0

    def take(self, record: Record, written_at: float) -> None:
        if isinstance(record, Turn):
            self.current[record.subagent].waiting += self._pieces(record)
        elif isinstance(record, Compaction):
            self.compacted.append(self.current.pop("", _Context()))
        elif isinstance(record, RunningTotal):
            self.running_total = record
        elif isinstance(record, Saving):
            self.savings.append(record.tokens)
        elif request := requests.counted(record, written_at):
            known = self.requests.get(request.key)
            self.requests[request.key] = requests.merged(known, request) if known else request
            if not known:
                self.current[request.subagent].request(request.key)

    def _pieces(self, turn: Turn) -> list[Piece]:
        text, blocks = fence.split(turn.text)
        sourced = [(Source("somtum", f"Somtum's {name.replace('_', ' ')}"), block) for name, block in blocks]
        if text.strip() or not blocks:
            sourced.append((self._source(turn, text), text))
        return [(source, Stay(-(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN))) for source, text in sourced]

    def _source(self, turn: Turn, text: str) -> Source:
        if kind := _KINDS.get(turn.kind):
            return Source(kind, _NAMES[kind])
        if turn.kind in ("prompt", "relayed"):
            self.prompts += 1
            return self._shortened(Source("prompt", f"Prompt {self.prompts}", text))
        detail = turn.command or ", ".join(self._relative(path) for path in turn.paths)
        tool = turn.tool or "Tool"
        source = Source("call", f"{tool} call", detail) if turn.kind == "call" else Source("result", tool, detail)
        # Most are never shown, and are spared the redactor. Long ones would fill the memory meanwhile.
        return self._shortened(source) if len(detail) > 1000 else source

    def _relative(self, path: str) -> str:
        root = self.directory or ""
        return path[len(root) + 1 :] if root and path.startswith((f"{root}/", f"{root}\\")) else path

    def _shortened(self, source: Source) -> Source:
        return replace(source, name=_label(source.name, self.settings), detail=_label(source.detail, self.settings))

    def outline(self) -> Outline:
        numbers = {key: number for number, key in enumerate(self.requests, 1)}
        steps = list(self.requests.values())
        contexts = [context for context in (*self.compacted, *self.current.values()) if context.steps]
        timelines = [[(numbers[key], pieces) for key, pieces in context.steps] for context in contexts]
        stays: dict[Source, list[Stay]] = defaultdict(list)
        bases: dict[str, int] = {}
        for timeline in timelines:
            _add_base(*timeline[0], steps, bases)
            _measure(timeline, steps)
            for source, stay in (piece for _, pieces in timeline for piece in pieces):
                if stay.tokens and stay.rereads:
                    stays[source].append(stay)
        ranked = sorted(stays.items(), key=lambda item: -sum(stay.tokens * stay.rereads for stay in item[1]))
        cause = _cause(timelines, steps)
        return Outline(
            steps=steps,
            compactions=[first for first, _ in (each[0] for each in timelines) if not steps[first - 1].subagent][1:],
            items=[
                Item(rank, self._shortened(source), each)
                for rank, (source, each) in enumerate(ranked, 1)
                if rank <= RANKED or source.kind == "somtum"
            ],
            cause=cause and replace(cause, source=self._shortened(cause.source)),
            running_total=self.running_total,
            savings=(len(self.savings), sum(self.savings)),
        )


def read(records: Iterable[Record], directory: str | None, written_at: float, settings: Settings) -> Outline:
    reading = _Reading(directory, settings)
    for record in records:
        reading.take(record, written_at)
    return reading.outline()


def biggest(steps: list[Request]) -> int:
    """The step with the largest context, and the earliest of equals."""
    return max(range(len(steps)), key=lambda index: steps[index].context) + 1


def without_details(outline: Outline, kinds: tuple[Kind, ...]) -> Outline:
    def bare(source: Source) -> Source:
        return replace(source, detail="") if source.kind in kinds else source

    return replace(
        outline,
        items=[replace(item, source=bare(item.source)) for item in outline.items],
        cause=outline.cause and replace(outline.cause, source=bare(outline.cause.source)),
    )


def _label(text: str, settings: Settings) -> str:
    return cut(re.sub(r"\s+", " ", redact(text, settings).lstrip()[: LABEL_CHARS * 10]).rstrip(), LABEL_CHARS)


Timeline = list[tuple[int, list[Piece]]]


def _add_base(number: int, pieces: list[Piece], steps: list[Request], bases: dict[str, int]) -> None:
    """What a context's first request holds beyond the transcript. `bases` has each conversation's at its start."""
    step = steps[number - 1]
    unseen = max(step.context - sum(stay.tokens for _, stay in pieces), 0)
    base = min(unseen, bases.setdefault(step.subagent, unseen))
    pieces += [(_BASE, Stay(base)), (_KEPT, Stay(unseen - base))]


def _measure(timeline: Timeline, steps: list[Request]) -> None:
    """Fit the sizes, so far guessed from the texts' lengths, to the growth that the API reported."""
    before: Request | None = None
    for place, (number, pieces) in enumerate(timeline):
        step = steps[number - 1]
        given = [stay for source, stay in pieces if source.kind not in _WRITTEN_BY_THE_MODEL]
        guessed, everything = sum(stay.tokens for stay in given), sum(stay.tokens for _, stay in pieces)
        if (
            before
            and guessed
            and (growth := step.context - before.context - max(before.output, everything - guessed)) > 0
        ):
            # No tokenizer is out by more than this. The rest is what the transcript does not show.
            scale = min(max(growth / guessed, 0.5), 2)
            for stay in given:
                stay.tokens = round(stay.tokens * scale)
        for _, stay in pieces:
            stay.tokens = min(stay.tokens, step.context)
            stay.first, stay.last, stay.rereads = number, timeline[-1][0], len(timeline) - place - 1
        before = step


def _cause(timelines: list[Timeline], steps: list[Request]) -> Cause | None:
    if not steps:
        return None
    peak = biggest(steps)
    way = next([each for each in timeline if each[0] <= peak] for timeline in timelines if peak in dict(timeline))
    sizes = [0, *(steps[number - 1].context for number, _ in way)]
    place = max(range(len(way) > 1, len(way)), key=lambda place: (sizes[place + 1] - sizes[place], place))
    (number, pieces), growth = way[place], sizes[place + 1] - sizes[place]

    def blame(piece: Piece) -> tuple[bool, int]:
        # A picture has no length in a transcript, so a result outranks text that cannot explain the jump.
        return piece[0].kind in ("result", "prompt") or piece[1].tokens * 2 >= growth, piece[1].tokens

    explained = sum(stay.tokens for _, stay in pieces) * 4 >= growth
    return Cause(number, growth, max(pieces, key=blame)[0], explained) if pieces else None
