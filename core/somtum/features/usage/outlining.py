"""Make a session's outline from the records of its transcript."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from somtum.features.usage import outlines
from somtum.features.usage.outlines import Cause, Item, Kind, Load, Mix, Outline, Source, Stay, Topic, size
from somtum.features.usage.totals import cut
from somtum.kit import fence
from somtum.kit.transcripts import estimated_tokens
from somtum.model import Compaction, Gap, Loaded, Record, Request, RunningTotal, Saving, Turn
from somtum.sessions import requests
from somtum.settings import Settings
from somtum.text.redaction import redact

RANKED = 10
LABEL_CHARS = 80
_NAMES: dict[Kind, str] = {
    "prose": "The agent's replies",
    "hook": "Text from other hooks",
    "boilerplate": "Instructions, reminders and summaries",
}
_KINDS: dict[str, Kind] = {"prose": "prose", "added": "hook", "boilerplate": "boilerplate"}
_WRITTEN_BY_THE_MODEL = ("prose", "call")
_IN_PLACE_OF: dict[str, Topic] = {"gating": "files", "large_outputs": "commands"}
"""Somtum's texts that stand in for longer ones, and so are no cost of its own."""
_MOST_OF_A_JUMP = 0.6
_BASE = Source("base", "System prompt and tools", topic="start")
_KEPT = Source("base", "Kept through a compaction")
_EARLIER = Source("base", "From before this transcript starts")

Piece = tuple[Source, Stay]
Timeline = list[tuple[int, list[Piece]]]


class _Context:
    """What one conversation holds until it is compacted. Each subagent has its own."""

    def __init__(self) -> None:
        self.reply: list[Piece] = []
        """What the last request wrote, where the transcript had it ahead of that request."""
        self.waiting: list[Piece] = []
        self.steps: list[tuple[str, list[Piece]]] = []
        """Each request's key, with what it was the first to read."""
        self.loaded: Counter[tuple[str, str]] = Counter()
        self.continues = False
        """It began before its first request here."""
        self.inherited_base: int | None = None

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
        self.tools: set[str] = set()
        self.loading: list[Loaded] = []
        self.loaded_after: dict[tuple[str, str], int] = {}
        self.prompts = 0

    def take(self, record: Record, written_at: float) -> None:
        if isinstance(record, Turn):
            self.current[record.subagent].waiting += self._pieces(record)
            self.tools.add(record.tool)
            self._load(withheld=record.withheld)
        elif isinstance(record, Compaction):
            self.compacted.append(self.current.pop("", _Context()))
        elif isinstance(record, RunningTotal):
            self.running_total = record
        elif isinstance(record, Saving):
            self.savings.append(record.tokens)
        elif isinstance(record, Gap):
            self.current[""].continues = True
        elif isinstance(record, Loaded):
            self.loading.append(record)
        elif request := requests.counted(record, written_at):
            known = self.requests.get(request.key)
            self.requests[request.key] = requests.merged(known, request) if known else request
            if not (known or request.aside):
                self.current[request.subagent].request(request.key)
        elif isinstance(record, Request) and record.inherited and not record.aside:
            context = self.current[record.subagent]
            if not (context.continues or context.steps):
                context.continues, context.inherited_base = True, _unseen(record, context.waiting)

    def _load(self, *, withheld: bool) -> None:
        """Only the turn after them shows whether their names may be kept."""
        loaded = self.current[""].loaded
        for each in () if withheld else self.loading:
            key = each.kind, self._relative(each.name)  # Work trees have one file under several paths.
            # An agent may log what its first request held only after that request.
            self.loaded_after.setdefault(key, len(self.requests) if len(self.requests) > 1 else 0)
            loaded[key] = each.tokens + (loaded[key] if each.kind == "server" else 0)
        self.loading = []

    def _pieces(self, turn: Turn) -> list[Piece]:
        text, blocks = fence.split(turn.text)
        sourced = [
            (Source("somtum", f"Somtum's {name.replace('_', ' ')}", topic=_IN_PLACE_OF.get(name, "somtum")), block)
            for name, block in blocks
        ]
        if text.strip() or not blocks:
            sourced.append((self._source(turn, text), text))
        return [(source, Stay(estimated_tokens(text))) for source, text in sourced]

    def _source(self, turn: Turn, text: str) -> Source:
        if kind := _KINDS.get(turn.kind):
            return Source(kind, _NAMES[kind])
        topic: Topic = "files" if turn.action == "read" else "commands" if turn.kind == "result" else "conversation"
        if turn.kind in ("prompt", "relayed"):
            self.prompts += 1
            return self._shortened(Source("prompt", f"Prompt {self.prompts}", text, topic))
        detail = turn.command or ", ".join(self._relative(path) for path in turn.paths)
        tool = turn.tool or "Tool"
        if turn.kind == "call":
            source = Source("call", f"{tool} call", detail)
        else:
            source = Source("result", tool, detail, "conversation" if turn.action in ("edit", "plan") else topic)
        # Most are never shown, and are spared the redactor. Long ones would fill the memory meanwhile.
        return self._shortened(source) if len(detail) > 1000 else source

    def _relative(self, path: str) -> str:
        root = self.directory or ""
        return path[len(root) + 1 :] if root and path.startswith((f"{root}/", f"{root}\\")) else path

    def _shortened(self, source: Source) -> Source:
        return replace(source, name=_label(source.name, self.settings), detail=_label(source.detail, self.settings))

    def _loaded(self, contexts: list[_Context]) -> list[Load]:
        largest: Counter[tuple[str, str]] = Counter()
        for context in contexts:
            largest |= context.loaded
        return [
            Load(
                kind="server" if kind == "server" else "instructions",
                name=_label(name, self.settings),
                tokens=tokens,
                after=self.loaded_after[kind, name],
            )
            for (kind, name), tokens in largest.items()
        ]

    def outline(self, subagents: Iterable[Record]) -> Outline:
        numbers = {key: number for number, key in enumerate(self.requests, 1)}
        steps = list(self.requests.values())
        contexts = [context for context in (*self.compacted, *self.current.values()) if context.steps]
        timelines = [[(numbers[key], pieces) for key, pieces in context.steps] for context in contexts]
        stays: dict[Source, list[Stay]] = defaultdict(list)
        bases: dict[str, tuple[int, int]] = {}
        added: dict[int, Mix] = {}
        for context, timeline in zip(contexts, timelines, strict=True):
            first, pieces = timeline[0]
            start = _add_base(context, steps[first - 1], pieces, bases)
            _measure(timeline, steps)
            added |= {number: _mix(each) for number, each in timeline}
            added[first] |= {"start": start, "conversation": 0}  # The conversation is whatever is left over.
            for source, stay in (piece for _, pieces in timeline for piece in pieces):
                if stay.tokens and stay.rereads:
                    stays[source].append(stay)
        ranked = sorted(stays.items(), key=lambda item: -sum(stay.tokens * stay.rereads for stay in item[1]))
        compactions = [first for first, _ in (each[0] for each in timelines) if not steps[first - 1].subagent][1:]
        read = {number: pieces for timeline in timelines for number, pieces in timeline}
        cause, jump = (
            found
            and (blamed := _blamed(*found, read[found[0]]))
            and replace(blamed, source=self._shortened(blamed.source))
            for found in (_jump_to_biggest(timelines, steps), outlines.largest_jump(steps, compactions))
        )
        loaded = self._loaded(contexts)
        servers = [each.name for each in loaded if each.kind == "server"]
        self.tools |= {each.tool for each in subagents if isinstance(each, Turn)} if servers else set()
        return Outline(
            steps=steps,
            compactions=compactions,
            added=added,
            prompted=[number for number, pieces in read.items() if any(each.kind == "prompt" for each, _ in pieces)],
            items=[
                Item(rank, self._shortened(source), each)
                for rank, (source, each) in enumerate(ranked, 1)
                if rank <= RANKED or source.kind == "somtum"
            ],
            cause=cause,
            jump=jump,
            loaded=loaded,
            called=[name for name in servers if any(name in tool for tool in self.tools)],
            running_total=self.running_total,
            savings=(len(self.savings), sum(self.savings)),
        )


def read(
    records: Iterable[Record], subagents: Iterable[Record], directory: str | None, written_at: float, settings: Settings
) -> Outline:
    """The records of the subagents' own files are read only to see whether they used an MCP server."""
    reading = _Reading(directory, settings)
    for record in records:
        reading.take(record, written_at)
    return reading.outline(subagents)


def _label(text: str, settings: Settings) -> str:
    return cut(re.sub(r"\s+", " ", redact(text, settings).lstrip()[: LABEL_CHARS * 10]).rstrip(), LABEL_CHARS)


def _unseen(step: Request, pieces: list[Piece]) -> int:
    return max(size(step) - sum(stay.tokens for _, stay in pieces), 0)


def _mix(pieces: list[Piece]) -> Mix:
    mix: Mix = {}
    for source, stay in pieces:
        mix[source.topic] = mix.get(source.topic, 0) + stay.tokens
    return mix


def _add_base(context: _Context, step: Request, pieces: list[Piece], bases: dict[str, tuple[int, int]]) -> int:
    """Add what a context's first request holds beyond the transcript, and return the size of the starting context.

    That is the system prompt and tools, with the instructions that the transcript shows. `bases` has both sizes for
    each conversation, from its first context that has a start.
    """
    unseen, rest = _unseen(step, pieces), _KEPT
    instructions = sum(stay.tokens for source, stay in pieces if source.kind in ("boilerplate", "hook"))
    if step.subagent in bases:
        base, start = bases[step.subagent]
    elif context.continues or unseen > outlines.LARGEST_START:
        base = start = context.inherited_base or 0
        rest = _EARLIER
    else:
        base, start = bases[step.subagent] = unseen, unseen + instructions
    base = min(base, unseen)
    pieces += [(_BASE, Stay(base)), (rest, Stay(unseen - base))]
    return min(start, base + instructions)


def _measure(timeline: Timeline, steps: list[Request]) -> None:
    """Fit the sizes, so far guessed from the texts' lengths, to the growth that the API reported."""
    before: Request | None = None
    for place, (number, pieces) in enumerate(timeline):
        step = steps[number - 1]
        given = [stay for source, stay in pieces if source.kind not in _WRITTEN_BY_THE_MODEL]
        guessed, everything = sum(stay.tokens for stay in given), sum(stay.tokens for _, stay in pieces)
        if before and guessed and (growth := size(step) - size(before) - max(before.output, everything - guessed)) > 0:
            # No tokenizer is out by more than this. The rest is what the transcript does not show.
            scale = min(max(growth / guessed, 0.5), 2)
            for stay in given:
                stay.tokens = round(stay.tokens * scale)
        for _, stay in pieces:
            stay.tokens = min(stay.tokens, size(step))
            stay.first, stay.last, stay.rereads = number, timeline[-1][0], len(timeline) - place - 1
        before = step


def _jump_to_biggest(timelines: list[Timeline], steps: list[Request]) -> tuple[int, int] | None:
    peak = outlines.biggest(steps) if steps else 0
    way = next(([number for number, _ in each if number <= peak] for each in timelines if peak in dict(each)), [])
    sizes = [0, *(size(steps[number - 1]) for number in way)]
    jumps = [(sizes[place + 1] - sizes[place], number) for place, number in enumerate(way)]
    return max(jumps[1:] or jumps)[::-1] if jumps else None


def _blamed(number: int, growth: int, pieces: list[Piece]) -> Cause | None:
    def blame(piece: Piece) -> tuple[bool, int]:
        # A picture has no length in a transcript, so a result outranks text that cannot explain the jump.
        return piece[0].kind in ("result", "prompt") or piece[1].tokens * 2 >= growth, piece[1].tokens

    if not pieces:
        return None
    source, stay = max(pieces, key=blame)
    results = [piece for piece in pieces if piece[0].kind == "result"]
    if source.kind == "result" and results[1:] and stay.tokens <= _MOST_OF_A_JUMP * sum(n.tokens for _, n in results):
        tool = source.name if all(each.name == source.name for each, _ in results) else "tool"
        largest = source.detail if tool == source.name else source.label
        source = replace(source, name=f"{len(results)} {tool} results", detail=largest and f"the largest is {largest}")
    return Cause(number, growth, source, sum(stay.tokens for _, stay in pieces) * 4 >= growth)
