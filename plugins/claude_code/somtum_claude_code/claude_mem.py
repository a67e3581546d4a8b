"""Read the observations in a claude-mem database, for `somtum import --from`. Its session summaries are left."""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from somtum import Note, SomtumError
from somtum.kit import jsonfile, sqlite

_FILE = "claude-mem.db"
_KINDS: dict[str, Any] = {"decision": "decision", "bugfix": "bugfix", "discovery": "learning"}
_MOST_FILES = 20


def locate() -> Path | None:
    default = Path("~/.claude-mem").expanduser()
    settings = jsonfile.load(default / "settings.json")
    chosen = {**settings, **settings.get("env", {}), **os.environ}.get("CLAUDE_MEM_DATA_DIR")
    file = Path(chosen or default).expanduser() / _FILE
    return file if file.is_file() else None


def read(path: Path) -> Iterator[Note]:
    file = path / _FILE if path.is_dir() else path
    try:
        sessions = _table(file, "sdk_sessions")
        rows = _table(file, "observations", required=True)
        started = {_either(row, "memory", "sdk"): _either(row, "content", "claude") for row in sessions}
        notes = [_note(row, started.get(_either(row, "memory", "sdk"), "")) for row in rows]
    except (OSError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise SomtumError(
            f"{file} cannot be read as a claude-mem database ({getattr(error, 'strerror', error)})."
        ) from None
    return (note for note in notes if note.title)


def _table(file: Path, name: str, *, required: bool = False) -> list[dict[str, Any]]:
    """Its columns differ from version to version."""
    columns = [column for (column,) in sqlite.rows(file, "SELECT name FROM pragma_table_info(?)", name)]
    rows = sqlite.rows(file, f"SELECT * FROM {name} ORDER BY rowid") if columns or required else []
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _either(row: dict[str, Any], name: str, older_name: str) -> str:
    return str(row.get(f"{name}_session_id") or row.get(f"{older_name}_session_id") or "")


def _note(row: dict[str, Any], session: str) -> Note:
    facts = "\n".join(f"- {fact}" for fact in _list(row.get("facts")))
    subtitle = "" if row.get("subtitle") == "Manual memory" else row.get("subtitle")
    parts = [row.get("title"), subtitle, facts, row.get("narrative"), row.get("text")]
    title, *body = dict.fromkeys(str(part) for part in parts if part) or [""]
    # A work tree's project is "repository/tree".
    project = str(row.get("merged_into_project") or row["project"]).partition("/")[0] or "unknown-project"
    return Note(
        key=f"{row['id']}/{row['created_at_epoch']}",
        title=title,
        body="\n\n".join(body),
        kind=_KINDS.get(row["type"], "other"),
        files=tuple(_list(row.get("files_modified"))[:_MOST_FILES]),
        tags=tuple(_list(row.get("concepts"))),
        at=datetime.fromtimestamp(row["created_at_epoch"] / 1000, UTC),
        project=project,
        session=session,
    )


def _list(value: str | None) -> list[str]:
    """A JSON array, or in old rows one bare value."""
    if not value or not value.startswith("["):
        return [value] if value else []
    try:
        return [str(each) for each in json.loads(value)]
    except ValueError:
        return [value]
