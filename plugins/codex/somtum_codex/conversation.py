"""Turning a rollout's lines into turns.

Codex writes each message twice: as it went to the model, and as an event for the screen. Only the event
tells a prompt from the instructions that go to the model in the user's name, so events are preferred.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from somtum import Turn, TurnKind, Undone
from somtum.kit import fence, jsonl
from somtum.kit.transcripts import NO_TOOL, ToolCall
from somtum_codex import calls, tools
from somtum_codex.lines import Line, Payload, texts
from somtum_codex.rollouts import Lineage

_INSTRUCTIONS = re.compile(r"\s*(?:# AGENTS\.md instructions|</?[a-z_]+[ >])")
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"


def _headless(source: object) -> bool:
    return source in ("exec", "mcp") or isinstance(source, dict)


class Conversation:
    def __init__(self, lineage: Lineage, has_events: bool) -> None:
        self._lineage, self.has_events = lineage, has_events
        self._calls = calls.Calls()
        self._at = jsonl.seconds(lineage.thread.timestamp)
        self._trigger: str | None = None
        self._parent_source: object = "exec"
        self._unconfirmed = ""
        """Text sent in the user's name, for which no event has come yet."""
        self._seen: Counter[str] = Counter()
        self._exchanges: list[list[str]] = []
        """For each message of the user's that stands, the keys of its turns and of all that followed."""

    @property
    def idle(self) -> bool:
        return self._calls.idle and not self._unconfirmed

    def take(self, line: Line, payload: Payload) -> list[Turn]:
        self._at = jsonl.seconds(line.timestamp) or self._at
        turns = list(self._turns(line, payload))
        # A subagent's copy of its parent's history is told better by the parent's own file.
        return [] if self._lineage.thread.parent and self._is_copy(line) else turns

    def roll_back(self, count: int) -> Undone:
        """Codex takes back its last `count` messages from the user, with all that followed."""
        first = max(len(self._exchanges) - count, 0)
        keys = tuple(key for exchange in self._exchanges[first:] for key in exchange)
        undone = Undone(keys, before_bookmark=count > len(self._exchanges))
        del self._exchanges[first:]
        self._unconfirmed = ""
        return undone

    def _is_copy(self, line: Line) -> bool:
        start = self._lineage.thread.subagent_history_start_ordinal
        return self._lineage.is_copy(self._at) and (start is None or (line.ordinal or 0) < start)

    def _turns(self, line: Line, payload: Payload) -> Iterator[Turn]:
        if line.type == "event_msg":
            yield from self._event(payload)
        elif line.type == "response_item":
            yield from self._sent(payload, enveloped=line.timestamp is not None)
        elif line.type == "compacted":
            yield from self._say("boilerplate", str(payload.message or ""))
        elif line.type == "session_meta":
            self._parent_source = payload.source

    def _event(self, payload: Payload) -> Iterator[Turn]:
        item = payload.item if payload.type == "item_completed" else None
        kind = item.type if item else payload.type
        if kind == "task_started":
            self._trigger = payload.turn_attribution.turn_trigger if payload.turn_attribution else None
        elif kind in ("user_message", "UserMessage", "agent_message", "AgentMessage", "Plan"):
            text = (item.text or "\n".join(filter(None, texts(item.content)))) if item else str(payload.message or "")
            self.has_events = True
            if not kind.lower().startswith("user"):
                yield from self._never_confirmed()
                yield from self._say("prose", text)
            elif payload.kind in (None, "plain"):
                self._unconfirmed = ""
                yield from self._prompt(text)
        elif item:
            self._calls.item(item)

    def _sent(self, payload: Payload, *, enveloped: bool) -> Iterator[Turn]:
        if payload.type == "message" and payload.role != "assistant":
            yield from self._input(payload, enveloped=enveloped)
        elif payload.type == "message" and not self.has_events:
            yield from self._never_confirmed()
            yield from self._say("prose", "\n".join(texts(payload.content)))
        elif payload.type == "agent_message":
            yield from self._say("relayed", "\n".join(texts(payload.content)))
        elif payload.type in calls.CALLS:
            yield from self._never_confirmed()
            yield from self._steps(self._calls.call(payload))
        elif payload.type in calls.OUTPUTS:
            yield from self._steps(self._calls.output(payload))

    def _input(self, payload: Payload, *, enveloped: bool) -> Iterator[Turn]:
        parts, labels = texts(payload.content), (payload.labels and payload.labels.content_item_kinds) or []
        said = False
        for text, label in zip_longest(parts, labels[: len(parts)]):
            label = "" if label in (None, "unknown") else label
            if label.startswith("hooks."):
                yield from self._say("added", text)
            elif payload.role == "user" and (label.startswith("user.") or not (label or _INSTRUCTIONS.match(text))):
                if not enveloped:
                    yield from self._prompt(text, message=not said)
                    said = True
                elif not self.has_events:
                    self._unconfirmed += text
            else:
                rest, blocks = fence.split(text)  # The wrapper's text comes among the user's own instructions.
                yield from self._say("boilerplate", rest)
                yield from self._say("added", "\n".join(block for _, block in blocks))

    def _never_confirmed(self) -> Iterator[Turn]:
        text, self._unconfirmed = self._unconfirmed, ""
        yield from self._prompt(text, message=bool(text))

    def _prompt(self, text: str, *, message: bool = True) -> Iterator[Turn]:
        if message:
            self._exchanges.append([])
        lineage = self._lineage
        source = self._parent_source if lineage.is_copy(self._at) else lineage.thread.source
        # A session may be begun by a script and resumed by a person, or the other way round.
        headless = self._trigger == "exec" or (self._trigger != "user" and _headless(source))
        inlined, _, typed = text.rpartition(_AFTER_EDITOR_CONTEXT)
        yield from self._say("relayed", inlined)
        yield from self._say("relayed" if headless or lineage.thread.parent else "prompt", typed.lstrip("\n"))

    def _steps(self, steps: Iterable[calls.Step]) -> Iterator[Turn]:
        for use, outcome in steps:
            if outcome is None:
                yield self._turn("call", use.text, use)
            elif use.tool == "request_user_input" and (answer := tools.answers(outcome.text)):
                yield from self._prompt(answer, message=False)
            else:
                yield self._turn("result", outcome.text, use, outcome.failed)

    def _say(self, kind: TurnKind, text: str) -> Iterator[Turn]:
        if text.strip():
            yield self._turn(kind, text)

    def _turn(self, kind: TurnKind, text: str, use: ToolCall = NO_TOOL, failed: bool = False) -> Turn:
        """Times change in a fork's copy and ids in a migration, so a key is made of what stays."""
        lineage, git = self._lineage, self._lineage.thread.git
        scope = lineage.turn or lineage.owner(lineage.is_copy(self._at))
        key = jsonl.identity(scope, "prompt" if kind == "relayed" else kind, text)
        self._seen[key] += 1
        key = f"{key}-{self._seen[key]}"
        if self._exchanges:
            self._exchanges[-1].append(key)
        return use.turn(key, self._at, kind, text, failed=failed, branch=git and git.branch)
