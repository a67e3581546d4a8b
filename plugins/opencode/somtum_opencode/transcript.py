"""OpenCode's sessions as transcripts, each at the path `DATABASE/ID`. It rewrites rows, so each is read whole."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from somtum import Bookmark, Compaction, Record, Request, Transcript, Turn, TurnKind, Undone, Version
from somtum.kit import files, jsonl
from somtum.kit.fields import blocks, count, mapping, string
from somtum.kit.transcripts import NO_TOOL, model_name
from somtum_opencode import database, tools
from somtum_opencode.harness import OpenCode

Json = dict[str, Any]


def transcripts() -> Iterator[Path]:
    return (path for file in database.files() for path in transcripts_in(file))


def transcripts_in(file: Path) -> list[Path]:
    with contextlib.suppress(OSError):  # It may be any file.
        return [file / id for id, *_ in database.versions(file)]
    return []


def _version(row: tuple[Any, ...]) -> Version:
    return Version(repr(row), row[1] / 1000)


def versions() -> Iterator[tuple[Path, Version]]:
    """Raises for an unknown schema, so that `usage` says what it could not read."""
    for file in database.files():
        database.check_schema(file)
        yield from ((file / row[0], _version(row)) for row in database.versions(file))


def version(path: Path) -> Version | None:
    if not path.parent.is_file():
        return None
    try:
        return next(map(_version, database.versions(path.parent, path.name)), None)
    except OSError:  # It is not gone, and reading it will say what is wrong.
        return Version("unreadable", (files.stamp(path.parent) or (0,))[0] / 1e9)


def describe(path: Path) -> Transcript | None:
    if not (session := path.parent.is_file() and database.session(path.parent, path.name)):
        return None
    root = database.root(path.parent, session["parent_id"]) if session["parent_id"] else path.name
    subagent = path.name if session["parent_id"] else ""
    return Transcript(agent=OpenCode.name, session=root, path=path, directory=session["directory"], subagent=subagent)


def subagents(transcript: Transcript) -> list[Path]:
    file = transcript.path.parent
    return [] if transcript.subagent else [file / id for id in database.descendants(file, transcript.session)]


def counts(reported: Any) -> dict[str, int]:
    """The fields of a `Usage`. OpenCode's output leaves the reasoning out."""
    tokens, cache = mapping(reported), mapping(reported, "cache")
    return {
        "input": count(tokens.get("input")),
        "output": count(tokens.get("output")) + count(tokens.get("reasoning")),
        "cache_read": count(cache.get("read")),
        "cache_write": count(cache.get("write")),
    }


def messages(path: Path) -> Iterator[tuple[str, int, Json]]:
    """Each with its id, and its time in milliseconds."""
    for id, created, data in database.messages(path.parent, path.name):
        if message := jsonl.decode(data, jsonl.OBJECT):
            if "role" not in message or (message["role"] == "assistant" and "tokens" not in message):
                raise database.unknown(path.parent, "a message has no role or no tokens")
            yield id, created, message


def read_from(path: Path, bookmark: bytes | None, *, turns: bool = True) -> Iterator[Record | Bookmark]:
    if not (session := database.session(path.parent, path.name)):
        raise FileNotFoundError(None, "the session is gone", str(path))
    stored, parts = list(messages(path)), defaultdict[str, list[tuple[str, Json]]](list)
    for owner, id, data in database.parts(path.parent, path.name) if turns else ():
        parts[owner].append((id, jsonl.decode(data, jsonl.OBJECT) or {}))
    revert, undone, past_revert = mapping(_json(session["revert"])), list[str](), False
    # `opencode run` cannot ask questions, and says so in the sessions that it starts.
    rules = [(rule.get("permission"), rule.get("action")) for rule in blocks(_json(session["permission"]))]
    typed = not session["parent_id"] and ("question", "deny") not in rules
    for id, created, message in stored:
        at, summary = created / 1000, message.get("summary") is True
        if any((used := counts(message.get("tokens"))).values()):
            # A fork's copies have new ids, but keep their times.
            flags: Json = {"inherited": created < session["time_created"], "compaction": summary, **used}
            model = model_name(string(message.get("providerID")), string(message.get("modelID")))
            yield Request(key=id, at=at, model=model, **flags)
        if turns and summary and message.get("finish") and not message.get("error"):
            yield Compaction(at)
        past_revert |= id == revert.get("messageID") and not revert.get("partID")
        for number, (part_id, part) in enumerate(parts[id]):
            past_revert |= part_id == revert.get("partID")
            key = jsonl.identity(session["parent_id"] and path.name, created, message["role"], number)
            for turn in _turns(key, at, message, part, typed=typed):
                undone += [turn.key] if past_revert else []
                yield turn
    if turns:
        yield Undone(tuple(undone), removed=True)  # `/undo` marks turns, and the next prompt deletes them.


def _json(column: object) -> Any:
    return jsonl.decode(string(column).encode(), jsonl.ANYTHING)


def _turns(key: str, at: float, message: Json, part: Json, *, typed: bool) -> Iterator[Turn]:
    if part.get("type") == "text" and (text := string(part.get("text"))) and not part.get("ignored"):
        kind: TurnKind = "prompt" if typed and "somtum" not in mapping(part, "metadata") else "relayed"
        if part.get("synthetic") or message.get("summary") is True:
            kind = "added" if text.startswith("<somtum-") else "boilerplate"
        elif message["role"] == "assistant":
            kind = "prose"
        yield NO_TOOL.turn(key, at, kind, text)
    elif part.get("type") == "tool" and (state := mapping(part, "state")).get("status") != "pending":
        call, details = tools.call(string(part.get("tool")), mapping(state, "input")), mapping(state, "metadata")
        yield call.turn(key, at, "call", call.text)
        if state.get("status") in ("completed", "error"):
            ended = end // 1000 if isinstance(end := mapping(state, "time").get("end"), int) else at
            output, failed = string(state.get("output") or state.get("error")), "error" in state or details.get("exit")
            yield call.turn(f"{key}.result", max(at, ended), "result", output, failed=bool(failed))
            if call.tool == "question" and typed and isinstance(answers := details.get("answers"), list):
                chosen = "\n".join(string(each.get("text")) for answer in answers for each in blocks(answer))
                yield from [NO_TOOL.turn(f"{key}.answer", max(at, ended), "prompt", chosen)] if chosen else ()
