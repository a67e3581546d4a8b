"""Notice a rewind from a hook. Claude Code writes nothing of one until the next prompt's hook has run."""

from collections.abc import Iterator
from typing import Any

from somtum.kit import jsonl
from somtum.kit.fields import mapping, string, text

USER = b'"type":"user"'
_NOT_TYPED = ("<", "[Request interrupted")


def rewind(raw: bytes, earlier: Iterator[bytes]) -> dict[str, Any]:
    if not (prompt := _prompt(raw)) or not (since := _first_skipped(prompt, earlier)):
        return {}
    said, until = text(mapping(prompt, "message").get("content")), jsonl.seconds(prompt.get("timestamp"))
    return {"rewound": (since, until), "reworded": "" if said.startswith(_NOT_TYPED) else said}


def _prompt(raw: bytes) -> dict[str, Any] | None:
    line = jsonl.decode(raw, jsonl.OBJECT) if USER in raw and b'"tool_use_id"' not in raw else None
    if not line or line.get("type") != "user" or any(map(line.get, ("isMeta", "isSidechain", "isCompactSummary"))):
        return None
    return line


def _first_skipped(prompt: dict[str, Any], earlier: Iterator[bytes]) -> float:
    """The time of the first prompt that lies between this one and the exchange that it goes on from, or 0."""
    # With nothing left before it, a prompt may still name the last line of the old branch as its parent.
    parent = "" if _is_first(prompt) else string(prompt.get("parentUuid"))
    wanted, since = f'"uuid":"{parent}"'.encode(), 0.0
    for raw in earlier:
        if parent and wanted in raw:
            line = jsonl.decode(raw, jsonl.OBJECT) or {}
            parent = string(line.get("parentUuid"))
            if not parent or line.get("type") in ("user", "assistant") or line.get("subtype") == "turn_duration":
                break
            wanted = f'"uuid":"{parent}"'.encode()
        elif not parent and b'"subtype":"compact_boundary"' in raw:
            break
        elif skipped := _prompt(raw):
            since = jsonl.seconds(skipped.get("timestamp"))
            if _is_first(skipped):
                break
    return since


def _is_first(prompt: dict[str, Any]) -> bool:
    return mapping(prompt, "turnPosition").get("promptIndex") == 1
