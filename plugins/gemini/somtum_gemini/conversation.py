"""Turn the lines of Gemini's transcript into records. A line is a message, often written before, or an edit."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec
from msgspec import Raw, Struct

from somtum import Compaction, Record, Request, Turn, TurnKind, Undone
from somtum.kit import jsonl
from somtum.kit.fields import blocks, count, mapping, string, text
from somtum.kit.transcripts import NO_TOOL, ToolCall
from somtum_gemini import tools

AFTER_SUMMARY = "Got it. Thanks for the additional context!"
"""What Gemini has the model say after a compaction's summary."""
FILES_START = "--- Content from referenced files ---"
_FROM_HOOKS = re.compile(r"<hook_context>([^<]*)</hook_context>")
_OWN_TEXT = ("<session_context>", "<state_snapshot>", "System: ", "Please continue.")
_LOGGING_SECONDS = 5
_Part = tuple[str, TurnKind, str, ToolCall, bool]


class Line(Struct, rename="camel", gc=False):
    # A message
    id: Any = None
    type: Any = None
    timestamp: Any = None
    model: Any = None
    tokens: Any = None
    content: Raw = Raw(b"null")
    display_content: Any = None
    tool_calls: Raw = Raw(b"null")
    # The header
    session_id: Any = None
    project_hash: Any = None
    kind: Any = None
    directories: Any = None
    messages: "tuple[Line, ...]" = ()
    # An edit
    set: "Line | None" = msgspec.field(default=None, name="$set")
    patch: Raw = msgspec.field(default=Raw(), name="$patch")
    rewind_to: Any = msgspec.field(default=None, name="$rewindTo")

    @property
    def at(self) -> float:
        return jsonl.seconds(string(self.timestamp))

    @property
    def parts(self) -> list[dict[str, Any]]:
        return [part for part in blocks(jsonl.decode(bytes(self.content), jsonl.ANYTHING)) if not part.get("thought")]

    @property
    def request(self) -> Request | None:
        if not (string(self.id) and (tokens := mapping(self.tokens))):
            return None
        counts: dict[str, Any] = usage(tokens, "input", "output")
        return Request(key=self.id, at=self.at, model=string(self.model) or "unknown", **counts)


def usage(tokens: dict[str, Any], input: str, output: str) -> dict[str, int]:
    """The fields of a `Usage`. Gemini's input holds what was cached, and its output leaves out the thoughts."""
    sent, cached, tool, said, thought = map(count, map(tokens.get, (input, "cached", "tool", output, "thoughts")))
    return {"input": max(sent - cached, 0) + tool, "output": said + thought, "cache_read": cached}


class Conversation:
    """When Gemini rebuilds its history, it appends copies of messages under new ids, and then a patch."""

    def __init__(self, typed: dict[str, float], *, resumed: bool) -> None:
        self._typed, self._resumed = typed, resumed
        self._keys: dict[str, None] = {}
        """Of the turns so far, in order."""
        self._starts: dict[str, int] = {}
        """For each message, how many turns came before it."""
        self._prompts: dict[int, int] = {}
        """The same for the latest prompt with some hash, which is all that ties a copy to it."""
        self.idle = True

    def records(self, lines: Iterable[Line]) -> Iterator[Record]:
        held: list[Line] = []
        for line in lines:
            if string(line.id) and not (line.model or line.tokens):
                held.append(line)
                continue
            yield from self._copies(held) if line.patch else chain.from_iterable(map(self._message, held))
            held.clear()
            if string(line.id):
                yield from self._message(line)
            elif target := string(line.rewind_to):
                keys = tuple(self._keys)[self._starts.get(target, len(self._keys)) :]
                yield Undone(keys, before_bookmark=self._resumed and target not in self._starts)
        self.idle = not held
        for message in held:
            yield from self._message(message)

    def _copies(self, lines: list[Line]) -> Iterator[Record]:
        """After a compaction, they are what the new context starts with."""
        texts = [text(line.parts) for line in lines]
        if AFTER_SUMMARY in texts:
            yield Compaction(lines[0].at)
            yield from self._turns(lines[0], [("", "boilerplate", "\n".join(texts), NO_TOOL, False)])
        for line, said in zip(lines, texts, strict=True):
            if (start := self._prompts.get(hash(said), None if self._resumed else len(self._keys))) is not None:
                self._starts.setdefault(line.id, start)

    def _message(self, line: Line) -> Iterator[Record]:
        start = self._starts.setdefault(line.id, len(self._keys))
        if line.type == "user" and (said := text(line.parts)):
            self._prompts[hash(said)] = start
            yield from self._turns(line, self._prompt(said, text(line.display_content), line.at))
        elif line.type == "gemini":
            if (request := line.request) and request.key not in self._keys:
                self._keys[request.key] = None
                yield request
            yield from self._turns(line, [("", "prose", text(line.parts), NO_TOOL, False)])
            for call in filter(None, blocks(jsonl.decode(bytes(line.tool_calls), jsonl.ANYTHING))):
                yield from self._turns(line, _tool(call), jsonl.seconds(string(call.get("timestamp"))))

    def _prompt(self, whole: str, shown: str, at: float) -> Iterator[_Part]:
        said, added = _without_hooks(whole)
        said, _, files = said.partition(FILES_START)
        if said.lstrip().startswith("<loaded_context>"):  # A subagent's instructions
            loaded, _, said = said.partition("</loaded_context>")
            files += loaded
        said, shown = said.strip(), _without_hooks(shown)[0].strip()
        # A custom command stands for a file's text.
        typed = self._typed.get(shown or said, math.inf) <= at + _LOGGING_SECONDS and not shown.startswith("/")
        kind: TurnKind = "prompt" if typed else "boilerplate" if said.startswith(_OWN_TEXT) else "relayed"
        yield "", kind, said, NO_TOOL, False
        yield "files", "boilerplate", files, NO_TOOL, False
        yield "added", "added", added, NO_TOOL, False

    def _turns(self, line: Line, parts: Iterable[_Part], at: float = 0) -> Iterator[Turn]:
        for name, kind, said, use, failed in parts:
            if (key := f"{line.id}:{name}") not in self._keys and (use.tool or said.strip()):
                self._keys[key] = None
                when = line.at if kind == "call" else at or line.at
                yield use.turn(key, when, kind, said if use.tool else said.strip(), failed=failed)


def _without_hooks(said: str) -> tuple[str, str]:
    """The text, and what hooks added to it. Gemini escapes their angle brackets."""
    pieces = _FROM_HOOKS.split(said)
    return "".join(pieces[::2]), "\n".join(pieces[1::2]).replace("&lt;", "<").replace("&gt;", ">")


def _tool(call: dict[str, Any]) -> Iterator[_Part]:
    id, arguments = string(call.get("id")), mapping(call, "args")
    use = tools.call(string(call.get("name")), arguments)
    yield id, "call", use.text, use, False
    if not call.get("result"):
        return
    responses = [mapping(part, "functionResponse", "response") for part in blocks(call["result"])]
    given, added = _without_hooks(text([each.get("output") or each.get("error") for each in responses]))
    output, failed = tools.outcome(use, given.removesuffix("\n\n") if added else given)
    answers = mapping(jsonl.decode(output.encode(), jsonl.OBJECT), "answers") if use.tool == "ask_user" else {}
    yield f"{id}:result", "result", "" if answers else output, use, failed or call.get("status") != "success"
    for number, question in enumerate(blocks(arguments.get("questions")) if answers else ()):
        yield f"{id}:question{number}", "prose", string(question.get("question")), NO_TOOL, False
        yield f"{id}:answer{number}", "prompt", string(answers.get(str(number))), NO_TOOL, False
    yield f"{id}:added", "added", added, NO_TOOL, False
