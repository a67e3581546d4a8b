"""Write an export, and read a file to import. It is checked whole before any of it is stored."""

import json
import os
import re
import shlex
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from somtum import projects
from somtum.git import repository
from somtum.hookspecs import Project
from somtum.memory import file_refs, markdown, notes, trust, write
from somtum.memory.importing import Row
from somtum.memory.validation import cleaned
from somtum.model import Kind, Memory, SomtumError
from somtum.projects import file_paths
from somtum.store import memories

MAX_BYTES = 256 * 2**20
_SPACE = re.compile(r"\s*")
_TIMES = ("created_at", "updated_at", "deleted_at")
_FIELDS = {name.replace("_", ""): name for name in (*Memory.__struct_fields__, "session_id", "git_branch")}
_FIELDS |= {"content": "body", "narrative": "body"}
"""By the key in lower case, without `_`, `-` or spaces."""
_DERIVED = {"status", "flags", "uses", "chain", "turn", "score", "linkedfrom", "projectid", "embedding"}
"""What `--json` adds to a memory, and what the original Somtum does."""


def exportable(project: Project, *, include_deleted: bool) -> list[Memory]:
    """Oldest first, and redacted by today's patterns, which may be stricter than those they were stored under."""
    stored = memories.listed(project.id, deleted=None)[::-1]
    if not include_deleted:
        forgotten = {memory.id: memory for memory in stored if memory.deleted_at}
        stored = [write.without_successors(memory, forgotten) for memory in stored if not memory.deleted_at]
    stored = [_exported(memory) for memory in stored]
    settings = project.settings
    return [cleaned(memory, settings) for memory in stored] if settings.privacy.redact_patterns else stored


def _exported(memory: Memory) -> Memory:
    """Trust is not in an export, since no import may claim it. A clone means nothing elsewhere."""
    return replace(memory, clone=None, imported=False, **trust.UNCHECKED)


def parse(project: Project, text: str, name: str, ignore: Collection[str] = ()) -> tuple[list[Row], int]:
    """The memories in a JSON array, JSON Lines or Markdown, and how many file summaries were passed over."""
    parsed: list[Row] = []
    is_markdown = _is_markdown(text, name)
    summaries = position = 0
    now, settings, clone = datetime.now(UTC), project.settings, projects.clone_of(project)
    try:
        for position, row in markdown.rows(text) if is_markdown else _rows(text):  # noqa: B007 - the error message needs it
            if not isinstance(row, dict):
                raise SomtumError('Expected an object with a "title". Fix that line.')
            if row.get("kind") == "file_summary":
                summaries += 1
            else:
                fields = _fields(row, ignore)
                memory = _tied(project, cleaned(_memory(project, fields, now), settings))
                parsed.append(Row(replace(memory, clone=clone), frozenset(fields)))
    except json.JSONDecodeError as error:
        line, problem = error.lineno, f"Not valid JSON ({error.msg.removesuffix(' at')}). Fix that line."
    except (SomtumError, ValueError, OverflowError) as error:
        line, problem = text.count("\n", 0, position) + 1, str(error).replace("`", "").replace("$.", "")
    else:
        return notes.of_markdown(project, parsed, markdown.rest(text)) if is_markdown else parsed, summaries
    raise SomtumError(f"{name}, line {line}: {problem.rstrip('.')}. Nothing was imported.")


def _is_markdown(text: str, name: str) -> bool:
    suffix = Path(name).suffix.lower()
    if suffix in (".md", ".mdc", ".markdown", ".json", ".jsonl"):
        return "json" not in suffix
    return not text.lstrip().startswith(("[", "{")) and bool(re.search(r"(?m)^ *(?:[-*+]|#+|\d+[.)]) ", text))


def _rows(text: str) -> Iterator[tuple[int, object]]:
    """Each row, with where it starts."""
    decode = json.JSONDecoder().raw_decode

    def skip(position: int) -> int:
        return _SPACE.match(text, position).end()  # type: ignore[union-attr]

    position = skip(0)
    in_array = text.startswith("[", position)
    position = skip(position + in_array)
    while position < len(text) and not (in_array and text[position] == "]"):
        try:
            row, end = decode(text, position)
        except RecursionError:
            raise json.JSONDecodeError("nested too deeply", text, position) from None
        yield position, row
        position = skip(end)
        if in_array and not text.startswith("]", position):
            if not text.startswith(",", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
            position = skip(position + 1)
    if in_array and text[position:].strip() != "]":
        raise json.JSONDecodeError("Expecting ']' and then the end", text, position)


def _fields(row: dict[str, Any], ignore: Collection[str]) -> dict[str, Any]:
    """The row under our own names. A key that would be lost is an error."""
    fields: dict[str, Any] = {}
    for key, value in row.items():
        if value is None or key in ignore:
            continue
        if name := _FIELDS.get(_plain(key)):
            if fields.get(name) and value and fields[name] != value:
                both = " and ".join(f'"{each}"' for each in row if _FIELDS.get(_plain(each)) == name)
                raise SomtumError(f"{both} both give the {name}. Join them, or leave one out with --ignore KEY.")
            fields[name] = fields.get(name) or value
        elif _plain(key) not in _DERIVED and value not in ("", [], {}) and not _is_bookkeeping(row, key):
            known = "title, body, kind, files, tags, commands, errors, pinned, private"
            flag = f"--ignore {shlex.quote(key[:40])}"
            raise SomtumError(f'"{key[:40]}" is not a field. Rename it to one of {known}, or add: {flag}')
    return fields


def _plain(key: str) -> str:
    return re.sub(r"[-_ ]", "", key.lower())


def _is_bookkeeping(row: dict[str, Any], key: str) -> bool:
    """The original Somtum also exports counts and times of its own."""
    return "project_id" in row and (type(row[key]) in (int, float) or key.endswith(("_at", "_id")))


def _memory(project: Project, row: dict[str, Any], now: datetime) -> Memory:
    """Reads our own export, and the original Somtum's: times in milliseconds, `git_branch`, a `workspace` scope."""
    row = dict(row)
    everywhere = row.get("scope") == "global"
    row |= {name: _time(row[name], name) for name in _TIMES if name in row}
    row |= {name: str(row[name]) for name in ("id", "superseded_by") if type(row.get(name)) is int}
    row |= {"scope": "global" if everywhere else "project", "project": None if everywhere else project.id}
    if isinstance(kind := row.get("kind"), str):
        row["kind"] = kind.strip().lower() or "other"
        if row["kind"] not in get_args(Kind):
            raise SomtumError(f'"{kind[:30]}" is not a kind. Use one of: {", ".join(get_args(Kind))}.')
    defaults = {
        "id": os.urandom(16).hex(),
        "origin": "imported",
        "created_at": now,
        "updated_at": row.get("deleted_at") or row.get("created_at") or now,
        "session": row.get("session_id"),
        "branch": None if everywhere else _branch(project, row.get("git_branch")),
    }
    return trust.distrusted(msgspec.convert(defaults | row, Memory))


def _time(value: object, name: str) -> datetime:
    try:
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        return datetime.fromisoformat(str(value)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise SomtumError(f"{name} must be an ISO time, such as 2027-01-31T09:00:00Z, or epoch milliseconds.") from None


def _branch(project: Project, name: object) -> str | None:
    """A bare branch name counts only while that branch has unmerged commits here."""
    state = repository.state(project.root, patient=True) if name and isinstance(name, str) else None
    return str(name) if state and name not in state.trunks and state.own_tip(str(name)) else None


def _tied(project: Project, memory: Memory) -> Memory:
    if not memory.files or memory.project is None:
        return memory
    files = tuple(file_paths.relative(file, project.root) or file for file in memory.files)
    return replace(memory, files=files, file_hashes=memory.file_hashes or file_refs.hashes(project, files))
