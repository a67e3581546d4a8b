"""A conversation's folder in, turns and requests out."""

import copy
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct

from somtum import Compaction, Record, Request, Saving, Turn, TurnKind, Undone, Usage
from somtum.kit import fence, files, jsonl
from somtum.kit.transcripts import NO_TOOL, ToolCall
from somtum_gptme import folders, messages, prompts, tools
from somtum_gptme.folders import companions, describe, subagents, transcripts
from somtum_gptme.messages import Message

__all__ = ["companions", "describe", "read_from", "subagents", "transcripts"]

_Piece = tuple[TurnKind, str, ToolCall | None]

_SERVER_FORK = re.compile(r"Fork of .* @ msg (\d{1,9})")
_NOTICES = ("<system_", "<budget:", "# Relevant Lessons", "Interrupted by user", "Stopped: reached max steps")
_SHELL_RESULTS = (
    "Ran command",
    "Ran allowlisted command",
    "Command timed out",
    "Command killed",
    "Command interrupted",
)
_FAILURES = ("Error", "Patch failed", "Command timed out", "Command killed", "Command denied", "File not found")
_POINTER = re.compile(
    r"(?:\A\[(?:Stale|Large) tool output \w+ - (?P<tokens>\d{1,12}) tokens\]|^(?:\.\.\. \(|Showing |Pruned ))"
    r".{0,2000}?[Ff]ull output saved to:? (?P<path>.{1,2000}?-[0-9a-f]{8}\.txt)",
    re.MULTILINE,
)
_CHARS_PER_TOKEN = 4
"""gptme's own estimate."""


def read_from(path: Path, bookmark: bytes | None, *, turns: bool = True) -> Iterator[Record]:
    """It leaves no bookmark: gptme rewrites its logs, and spreads a conversation over several."""
    folder = folders.folder_of(path)
    ancestors = folders.ancestors(folder)
    theirs = {message.identity for each in ancestors for message, _ in messages.whole(each) if message.usage}
    copied = _copied_by_server(folder)
    conversation = _Conversation(folder) if turns else None
    abandoned: _Conversation | None = None
    summarising = False
    for number, (message, standing) in enumerate(messages.whole(folder)):
        if usage := message.usage:
            yield _request(message, usage, number < copied or message.identity in theirs, summarising)
        if conversation and standing == "undone":
            abandoned = abandoned or copy.deepcopy(conversation)
            said = [each for each in abandoned.records(message, summary=False) if isinstance(each, Turn)]
            yield from said
            yield Undone(tuple(turn.key for turn in said))
        elif conversation:
            abandoned = None
            summary = standing == "summary" or (summarising and message.role == "assistant")
            yield from conversation.records(message, summary=summary)
        if message.role != "system" and standing != "summary":
            summarising = message.asks_for_summary
    if turns:
        yield from _savings(folder, ancestors)


def _copied_by_server(folder: Path) -> int:
    """How many messages the web interface's fork began with. Only its title says so."""
    fork = _SERVER_FORK.fullmatch(folders.chat(folder).name) if folder.name.startswith("chat-") else None
    return int(fork[1]) if fork else 0


def _request(message: Message, usage: Usage, inherited: bool, compaction: bool) -> Request:
    model = (message.metadata and message.metadata.model) or "unknown"
    return Request(
        key=jsonl.identity(folders.NAME, message.timestamp, usage.context, usage.output),
        at=jsonl.seconds(message.timestamp),
        model=messages.bare_model(model),
        input=usage.input,
        output=usage.output,
        cache_read=usage.cache_read,
        cache_write=usage.cache_write,
        inherited=inherited,
        compaction=compaction,
    )


class _Conversation:
    """Cuts messages into turns, and remembers which calls still await a result."""

    def __init__(self, folder: Path) -> None:
        chat = folders.chat(folder)
        typed = chat.interactive and not folder.name.startswith("subagent-")
        self._prompt_kind: TurnKind = "prompt" if typed else "relayed"
        self._loaded = chat.tools
        self._waiting: list[ToolCall] = []
        self._answered: ToolCall | None = None
        self._at = 0.0

    def records(self, message: Message, *, summary: bool) -> Iterator[Record]:
        self._at = max(self._at, jsonl.seconds(message.timestamp))
        text = message.text
        if message.role == "system" and messages.tells_of_compaction(text):
            yield Compaction(self._at)
        if message.ui_only:
            return
        pieces: list[_Piece] = [("boilerplate", text, None)] if summary else self._pieces(message, text)
        for number, (kind, piece, use) in enumerate(pieces):
            if piece or use:
                yield self._turn(jsonl.identity(message.timestamp, kind, number, piece), kind, piece, use)

    def _pieces(self, message: Message, text: str) -> list[_Piece]:
        if message.role == "assistant":
            prose, uses = tools.split(text, self._loaded)
            self._waiting, self._answered = uses[::-1], None
            return [("prose", prose, None), *(("call", use.text, use) for use in uses)]
        rest, blocks = fence.split(text)
        added: list[_Piece] = [("added", block, None) for _, block in blocks]
        rest = rest.strip() if blocks else rest
        if message.role == "user":
            self._waiting, self._answered = [], None
            if message.asks_for_summary or prompts.is_gptmes_own(text):
                return [("boilerplate", rest, None), *added]
            prompt = prompts.split(rest)
            files = ToolCall(action="read", paths=prompt.names, whole=True) if prompt.names else None
            return [(self._prompt_kind, prompt.typed, None), ("relayed", prompt.inlined, files), *added]
        use = self._call_of(message, text)
        return [("result", rest, use) if use else ("boilerplate", rest, None), *added]

    def _call_of(self, message: Message, text: str) -> ToolCall | None:
        """Only a native call's result names it. The others follow in order, some in several messages."""
        if message.call_id:
            named = (use for use in self._waiting if use.id == message.call_id)
            return next(named, None) or tools.use("unknown")
        if message.hide or message.pinned or text.startswith(_NOTICES):
            return None
        if self._waiting and (self._waiting[-1].id or text.startswith("Shellcheck")):
            return self._waiting[-1]
        if text.startswith(_SHELL_RESULTS):
            while self._waiting and self._waiting[-1].tool != "shell":
                self._waiting.pop()
        if self._waiting:
            self._answered = self._waiting.pop()
        return self._answered

    def _turn(self, key: str, kind: TurnKind, text: str, use: ToolCall | None) -> Turn:
        failed = kind == "result" and (text.startswith(_FAILURES) or bool(tools.FAILED_END.search(text[-2000:])))
        return (use or NO_TOOL).turn(key, self._at, kind, text, failed=failed)


class _Row(Struct):
    saved_tokens: int
    source: str = ""
    command_info: str | None = None
    saved_path: str | None = None


_ROW = msgspec.json.Decoder(_Row)


def _savings(folder: Path, ancestors: list[Path]) -> Iterator[Saving]:
    """The rows of gptme's ledger, then the outputs that got a pointer and no row. Not those that a fork copied."""
    inherited = {ancestor.name for ancestor in ancestors}
    seen: set[str] = set()
    for path, saving in chain(_rows(folder), _pointers(folder)):
        conversation, _, name = path.replace("\\", "/").rpartition("/tool-outputs/")
        if not path or (name not in seen and conversation.rpartition("/")[2] not in inherited):
            seen.add(name)
            yield saving


def _rows(folder: Path) -> Iterator[tuple[str, Saving]]:
    for row in folders.records(folder / folders.SAVINGS, _ROW):
        yield row.saved_path or "", Saving(tokens=row.saved_tokens, label=row.command_info or row.source)


def _pointers(folder: Path) -> Iterator[tuple[str, Saving]]:
    for log in (folder / folders.LOG, *folders.other_logs(folder)):
        for message in messages.in_file(log, holding=b"ull output saved to"):
            text = message.text if message.role == "system" else ""
            for pointer in _POINTER.finditer(text):
                source, name = ("", *re.split(r"[/\\]", pointer["path"]))[-2:]
                saved = files.stamp(folder / "tool-outputs" / source / name)
                original = int(pointer["tokens"] or (saved[1] if saved else 0) // _CHARS_PER_TOKEN)
                yield pointer["path"], Saving(tokens=max(original - len(text) // _CHARS_PER_TOKEN, 0), label=source)
