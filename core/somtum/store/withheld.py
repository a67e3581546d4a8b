"""What must not be read from transcripts: periods of time, and turns by hash alone."""

import math
from collections.abc import Collection
from typing import Literal

from somtum.store.database import execute, execute_many, rows, writing

Reason = Literal["off", "reset", "history", "extraction"]
"""`history` withholds from history alone, and `extraction` from the capture that nobody asked for."""
EVERYWHERE = ""


def periods(project: str, reason: Reason) -> list[tuple[float, float]]:
    found = rows("SELECT since, until FROM withheld_period WHERE project = ? AND reason = ?", project, reason)
    return [(since, math.inf if until is None else until) for since, until in found]


def switched_off(project: str) -> set[Reason]:
    return {
        reason for (reason,) in rows("SELECT reason FROM withheld_period WHERE project = ? AND until IS NULL", project)
    }


def switch(project: str, reason: Reason, at: float, *, off: bool) -> None:
    with writing():
        if not off:
            sql = "UPDATE withheld_period SET until = ? WHERE project = ? AND reason = ? AND until IS NULL"
            execute(sql, at, project, reason)
        elif reason not in switched_off(project):
            execute("REPLACE INTO withheld_period VALUES (?, ?, ?, NULL)", project, reason, at)
        _keep("withheld_period")


def all_before(project: str, reason: Reason, at: float) -> None:
    with writing():
        execute("REPLACE INTO withheld_period VALUES (?, ?, 0, ?)", project, reason, at)
        _keep("withheld_period")


def reset(project: str, at: float) -> None:
    """Call it before the cursor is erased."""
    with writing():
        all_before(project, "reset", at)
        execute(
            "INSERT OR IGNORE INTO reset_turn SELECT project, key FROM turn_cursor "
            "JOIN capture_session ON number = session WHERE project = ?",
            project,
        )
        _keep("reset_turn")


def was_reset(project: str, key: int) -> bool:
    return bool(rows("SELECT 1 FROM reset_turn WHERE project = ? AND key = ?", project, key))


def any_excluded() -> bool:
    return bool(rows("SELECT 1 FROM capture_barred LIMIT 1"))


def is_excluded(turn: str) -> bool:
    return bool(rows("SELECT 1 FROM capture_barred WHERE key = ?", turn))


def exclude(turns: Collection[str]) -> None:
    if not turns:
        return
    with writing():
        execute_many("INSERT OR IGNORE INTO capture_barred VALUES (?)", ((turn,) for turn in turns))
        _keep("capture_barred")


def _keep(table: str) -> None:
    """Restoring a backup must bring nothing back. Hooks seldom get here, and do not pay for the import."""
    from somtum.store import backup

    backup.keep_rows(table)


def excluded_versions() -> dict[str, str]:
    """Each disabled session's transcript, with its version when it was last read. For a project, its last switch."""
    return dict(rows("SELECT path, stamp FROM capture_barred_file"))


def mark_excluded(path: str, version: str) -> None:
    execute("REPLACE INTO capture_barred_file VALUES (?, ?)", path, version)
