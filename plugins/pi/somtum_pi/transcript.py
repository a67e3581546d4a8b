"""Find pi's sessions, and stream one as requests and turns. Its entries form a tree, and the last one is the tip."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Raw, Struct

from somtum import Bookmark, Compaction, Record, Request, SomtumError, Transcript, Turn, TurnKind, Undone
from somtum.kit import jsonfile, jsonl
from somtum.kit.fields import blocks, count, mapping, string, text
from somtum.kit.transcripts import NO_TOOL, Tail, ToolCall, lines, model_name
from somtum_pi import tools
from somtum_pi.harness import Pi, folder

_TYPED_KEPT = 20


class _Part(Struct, rename="camel"):
    """The fields that an entry or its message may have. Text stays undecoded until it is wanted."""

    content: Raw = Raw(b"null")
    provider: Any = ""
    model: Any = ""
    response_model: Any = ""
    usage: Any = None

    @property
    def parts(self) -> Any:
        return jsonl.decode(bytes(self.content), jsonl.ANYTHING)


class _Message(_Part):
    role: Any = ""
    sections: Raw = Raw(b"null")
    tool_call_id: Any = ""
    tool_name: Any = ""
    is_error: Any = False
    command: Any = ""
    output: Any = ""
    exit_code: Any = 0
    exclude_from_context: Any = False


class _Entry(_Part):
    type: Any = ""
    id: Any = ""
    parent_id: Any = UNSET
    timestamp: Any = ""
    cwd: Any = ""
    parent_session: Any = None
    custom_type: Any = ""
    data: Any = None
    summary: Any = ""
    message: _Message = msgspec.field(default_factory=_Message)

    @property
    def at(self) -> float:
        return jsonl.seconds(string(self.timestamp))

    @property
    def key(self) -> str:
        """An id has only 32 bits. A fork's copy keeps the id and the time."""
        return f"{self.id or self.message.role}@{self.timestamp}"


class _State(Struct, array_like=True):
    forked_at: float = 0
    model: str = ""
    tip: str = ""
    typed: list[str] = []
    """Short hashes, from the extension, of what the user typed last."""


_DECODER = msgspec.json.Decoder(_Entry)


def transcripts() -> Iterator[Path]:
    places = [folder() / "sessions", Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR", "")).expanduser()]
    with contextlib.suppress(OSError, SomtumError):
        places.append(Path(string(jsonfile.load(folder() / "settings.json").get("sessionDir"))).expanduser())
    return iter({path: None for place in places if place.is_absolute() for path in place.rglob("*.jsonl")})


def describe(path: Path) -> Transcript | None:
    try:
        header = jsonl.decode(next(lines(path), b""), _DECODER)
    except OSError:
        return None
    if not (header and header.type == "session" and string(header.id) and string(header.cwd)):
        return None
    return Transcript(agent=Pi.name, session=header.id, path=path, directory=header.cwd)


def counts(reported: Any) -> dict[str, int]:
    """The fields of a `Usage`. pi's output includes the reasoning."""
    usage = mapping(reported)
    names = {"input": "input", "output": "output", "cache_read": "cacheRead", "cache_write": "cacheWrite"}
    return {ours: count(usage.get(theirs)) for ours, theirs in (names | {"cache_write_1h": "cacheWrite1h"}).items()}


def models(path: Path) -> Iterator[tuple[float, str]]:
    """The time and `PROVIDER/MODEL` of each answer, a failed one too."""
    for raw in lines(path):
        if b'"provider"' in raw and (entry := jsonl.decode(raw, _DECODER)) and entry.message.provider:
            yield entry.at, f"{entry.message.provider}/{entry.message.model}"


def read_from(path: Path, bookmark: bytes | None, *, turns: bool = True) -> Iterator[Record | Bookmark]:
    with Tail[_State](path, bookmark, _State) as tail:
        state = tail.state or _State()
        conversation = _Conversation(state)
        for raw in tail:
            wanted = turns or b'"usage"' in raw or b'"parentSession"' in raw
            if not (wanted and (entry := jsonl.decode(raw, _DECODER))):
                continue
            if entry.type == "session":
                state.forked_at = entry.at if entry.parent_session else 0
                continue
            said = conversation.add(entry) if turns else []
            request = _requests(entry, state)
            yield from [*request, *said] if entry.message.role != "toolResult" else [*said, *request]
        yield from conversation.undone()
        yield from tail.bookmarks(None if conversation.calls else state)


def _requests(entry: _Entry, state: _State) -> list[Request]:
    """A summary names no model. A tool's own calls and cache warming are no steps of the conversation."""
    source = entry.message if entry.type == "message" else entry
    model = model_name(string(source.provider), string(source.response_model or source.model))
    answer = entry.message.role == "assistant"
    state.model = model if answer else state.model
    if not source.usage or not any((used := counts(source.usage)).values()):
        return []
    compaction = entry.type == "compaction"
    flags: dict[str, Any] = {"inherited": entry.at < state.forked_at, "aside": not (answer or compaction), **used}
    return [Request(key=entry.key, at=entry.at, model=model or state.model, compaction=compaction, **flags)]


class _Conversation:
    """Turns from entries, and which of them lie on branches that the user has left."""

    def __init__(self, state: _State) -> None:
        self.calls: dict[str, ToolCall] = {}
        self._state, self._start = state, state.tip
        self._parents: dict[str, str] = {}
        self._keys: dict[str, list[str]] = {}

    def add(self, entry: _Entry) -> list[Record]:
        records = list(self._records(entry))
        if id := string(entry.id):
            parent = string(entry.parent_id)
            lost = parent and not self._start and parent not in self._parents  # Its line was torn.
            self._parents[id] = self._state.tip if lost or entry.parent_id is UNSET else parent
            self._keys[id] = [each.key for each in records if isinstance(each, Turn)]
            self._state.tip = id
        return records

    def undone(self) -> list[Undone]:
        id = self._state.tip
        while self._keys.pop(id, None) is not None:
            id = self._parents[id]
        keys, earlier = (
            tuple(key for keys in self._keys.values() for key in keys),
            bool(self._start) and id != self._start,
        )
        return [Undone(keys, before_bookmark=earlier)] if keys or earlier else []

    def _records(self, entry: _Entry) -> Iterator[Record]:
        message, key, at = entry.message, entry.key, entry.at
        kind: TurnKind = "boilerplate"
        said = ""
        if message.role in ("user", "assistant"):
            self.calls.clear()
        if entry.type == "custom" and entry.custom_type == "somtum":
            self._state.typed = [*self._state.typed, string(mapping(entry.data).get("typed"))][-_TYPED_KEPT:]
        elif entry.type == "custom_message":
            kind, said = "added", text(entry.parts)
        elif entry.type in ("compaction", "branch_summary"):
            yield from [Compaction(at)] if entry.type == "compaction" else ()
            said = string(entry.summary)
        elif message.role == "system":
            said = text(list(mapping(jsonl.decode(bytes(message.sections), jsonl.ANYTHING)).values()))
        elif message.role == "user":
            said = text(message.parts)
            typed = hashlib.sha256(said.encode(errors="replace")).hexdigest()[:12] in self._state.typed
            kind = "prompt" if typed and not said.startswith("<file name=") else "relayed"  # `pi @FILE` inlines it.
        elif message.role == "assistant":
            yield from self._answer(entry)
        elif message.role == "toolResult":
            call = self.calls.pop(string(message.tool_call_id), None) or ToolCall(string(message.tool_name))
            yield call.turn(key, at, "result", text(message.parts), failed=message.is_error is True)
        elif message.role == "bashExecution" and not message.exclude_from_context:  # The user's own `!command`.
            call = ToolCall.shell("bash", string(message.command))
            yield call.turn(key, at, "result", string(message.output), failed=bool(message.exit_code))
        if said:
            yield NO_TOOL.turn(key, at, kind, said)

    def _answer(self, entry: _Entry) -> Iterator[Turn]:
        for number, block in enumerate(blocks(entry.message.parts)):
            key = f"{entry.key}.{number}"
            if block.get("type") == "toolCall":
                call = tools.call(string(block.get("name")), mapping(block, "arguments"))
                self.calls[string(block.get("id"))] = call
                yield call.turn(key, entry.at, "call", call.text)
            elif prose := string(block.get("text")):
                yield NO_TOOL.turn(key, entry.at, "prose", prose)
