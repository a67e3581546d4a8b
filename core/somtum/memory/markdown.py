"""Write memories as Markdown, and read that form back."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, get_args

from somtum.model import Kind, Memory

_LISTS = {"file": "files", "tag": "tags", "command": "commands", "error": "errors"}
_FACTS = re.compile(rf"({'|'.join(get_args(Kind))}) · (\d{{4}}-\d\d-\d\d) · (\S+)((?: · .*)?)")
_SECTION = re.compile(rf"^## (.*)\n\s*{_FACTS.pattern}$((?s:.*?))(?=^## |\Z)", re.MULTILINE)
_QUOTE = re.compile(r"(?:\A|\n)> (.*)\Z")


def _escaped(words: str) -> str:
    words = re.sub(r"[\\<\[·]", r"\\\g<0>", words)
    return re.sub(r"(?m)^([ \t]*)(#|>|```|~~~)", r"\1\\\2", words)


def _plain(words: str) -> str:
    return re.sub(r"\\([\\<\[·#>`~])", r"\1", words).strip()


def written(name: str, exported: Sequence[Memory]) -> str:
    parts = [f"# Memories of {_escaped(name)}"]
    for memory in (memory for memory in exported if not memory.purged):
        facts = [memory.kind, f"{memory.created_at.astimezone():%Y-%m-%d}", memory.id]
        facts += [f"{label}: {each}" for label, field in _LISTS.items() for each in getattr(memory, field)]
        marks = {
            "private" if memory.private else "shareable": True,
            "global": memory.scope == "global",
            "pinned": memory.pinned,
            f"branch: {memory.branch}": memory.branch,
            f"quoting: {memory.evidence and memory.evidence.speaker}": memory.evidence,
            f"superseded by {memory.superseded_by}": memory.superseded_by,
            "forgotten": memory.deleted_at,
        }
        facts += [mark for mark, holds in marks.items() if holds]
        quote = f"> {_escaped(' '.join(memory.evidence.quote.split()))}" if memory.evidence else ""
        title, body = _escaped(memory.title), _escaped(memory.body)
        parts += filter(None, [f"## {title}", " · ".join(map(_escaped, facts)), body, quote])
    return "\n\n".join(parts) + "\n"


def rows(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each memory in the written form, with where it starts."""
    for section in _SECTION.finditer(text):
        title, kind, day, id, facts, body = section.groups()
        row: dict[str, Any] = {"id": _plain(id), "kind": kind, "title": _plain(title), "created_at": day}
        row |= _fields([_plain(fact) for fact in facts.split(" · ")[1:]])
        if quote := _QUOTE.search(body := body.strip()):
            body = body[: quote.start()]
            row["evidence"] = {"quote": _plain(quote[1]), "speaker": row.get("quoting", "agent")}
        row.pop("quoting", None)
        yield section.start(), row | {"body": _plain(body)}


def rest(text: str) -> str:
    """What a file holds besides memories in the written form."""
    return _SECTION.sub("", text)


def _fields(facts: list[str]) -> dict[str, Any]:
    """A bare name is a file or a tag."""
    marks = {
        "private": {"private": True},
        "shareable": {"private": False},
        "global": {"scope": "global"},
        "pinned": {"pinned": True},
        "forgotten": {"deleted_at": datetime.now().astimezone().isoformat()},
    }
    fields: dict[str, Any] = {}
    for fact in facts:
        label, _, value = fact.partition(": ")
        if fact in marks:
            fields.update(marks[fact])  # type: ignore[call-overload]
        elif fact.startswith("superseded by "):
            fields["superseded_by"] = fact.removeprefix("superseded by ")
        elif value and label in ("branch", "quoting"):
            fields[label] = value
        elif value and label in _LISTS:
            fields.setdefault(_LISTS[label], []).append(value)
        else:
            fields.setdefault("files" if re.search(r"[./]", fact) else "tags", []).append(fact)
    return fields
