"""All of a conversation's messages, once each and in order, from the files that gptme spreads them over."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Raw, Struct

from somtum import Usage
from somtum.kit import jsonl
from somtum.kit.transcripts import model_name
from somtum_gptme import folders, prompts

Standing = Literal["kept", "undone", "summary"]
"""`summary` is what a compaction wrote in place of other messages."""

_BACKUP = re.compile(r".*-(?:undo|edit)-\d+")
_UNDO = re.compile(r"/undo(?:\s+(\d{1,9}))?\s*")
_COMPACTED = re.compile(r"✅ (?:LLM-powered resume|\w+ compaction) completed:|🔄 Auto-compacted conversation")
_TEXT = msgspec.json.Decoder(str)


class Counts(Struct, frozen=True, gc=False):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_creation_tokens: int | None = None

    @property
    def tokens(self) -> Usage | None:
        """gptme's input leaves the cache out, whatever the provider."""
        usage = Usage(
            input=self.input_tokens or 0,
            output=self.output_tokens or 0,
            cache_read=self.cache_read_tokens or 0,
            cache_write=self.cache_creation_tokens or 0,
        )
        return usage if usage.total else None


class Metadata(Counts, frozen=True, gc=False):
    """The old layout has the counts here, and the new one under `usage`."""

    usage: Counts | None = None
    model: str | None = None
    compaction_checkpoint_view: str | None = None


class Message(Struct, frozen=True, gc=False):
    role: str
    content: Raw
    """Left undecoded, since counting tokens does not need it."""
    timestamp: str = ""
    hide: bool = False
    pinned: bool = False
    ui_only: bool = False
    call_id: str | None = None
    metadata: Metadata | None = None

    @property
    def text(self) -> str:
        return jsonl.decode(bytes(self.content), _TEXT) or ""

    @property
    def identity(self) -> tuple[str, str]:
        """gptme gives no ids, and a compaction rewrites a message's text but keeps its time."""
        return self.timestamp, self.role

    @property
    def usage(self) -> Usage | None:
        """What it cost, if this is the answer to a request."""
        if self.metadata is None or self.role != "assistant":
            return None
        return (self.metadata.usage or self.metadata).tokens

    @property
    def asks_for_summary(self) -> bool:
        return (
            self.role == "user" and self.metadata is not None and self.metadata.compaction_checkpoint_view is not None
        )


_MESSAGE = msgspec.json.Decoder(Message)


def bare_model(model: str) -> str:
    """The name that other agents log for the model."""
    provider, _, name = model.partition("/")
    return model_name(provider, name) or model


def tells_of_compaction(text: str) -> bool:
    return bool(_COMPACTED.match(text))


def in_file(path: Path, holding: bytes = b"") -> Iterator[Message]:
    with path.open("rb") as stream:
        for line in jsonl.lines(stream):
            if holding in line and (message := jsonl.decode(line, _MESSAGE)):
                yield message


def whole(folder: Path) -> Iterator[tuple[Message, Standing]]:
    """Stream the file with the whole folders, and weave in by their time the messages that it lacks."""
    files = [folder / folders.LOG, *folders.other_logs(folder)]
    main = folder / folders.LOSSLESS if folder / folders.LOSSLESS in files else files[0]
    files.remove(main)
    strays, undone = _survey(main, files) if files else ([], set())
    for message in in_file(main):
        # Only an answer's time can be trusted: a queued prompt bears the time at which gptme started.
        while strays and message.role == "assistant" and strays[-1][0].timestamp <= message.timestamp:
            yield strays.pop()
        yield message, "undone" if undone and message.identity in undone else "kept"
    yield from reversed(strays)


def _survey(main: Path, others: list[Path]) -> tuple[list[tuple[Message, Standing]], set[tuple[str, str]]]:
    """The messages that only the other files hold, latest first, and those in the main one that were undone."""
    paid: dict[tuple[str, str], bool] = {}
    undone: set[tuple[str, str]] = set()
    undoable: list[tuple[str, str]] = []
    for message in in_file(main):
        paid[message.identity] = message.usage is not None
        text = "" if message.role == "assistant" else message.text
        if message.role == "system" and tells_of_compaction(text):
            undoable.clear()
        elif message.role != "user" or not prompts.is_command(text):
            undoable.append(message.identity)
        elif undo := _UNDO.fullmatch(text):
            # After a compaction, `/undo` shortens only the compacted log. The history keeps the command instead.
            for _ in range(min(int(undo[1] or 1), len(undoable))):
                undone.add(undoable.pop())
    strays: list[tuple[Message, Standing]] = []
    for path in sorted(others, key=_is_backup):
        for message in in_file(path):
            costs = message.usage is not None
            if message.identity not in paid or (costs and not paid[message.identity]):
                paid[message.identity] = costs
                spoken = costs or message.role == "user"
                strays.append((message, "undone" if _is_backup(path) else "kept" if spoken else "summary"))
    return sorted(strays, key=lambda stray: stray[0].timestamp)[::-1], undone


def _is_backup(path: Path) -> bool:
    return bool(_BACKUP.fullmatch(path.stem))
