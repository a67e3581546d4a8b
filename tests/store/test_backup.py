import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from somtum.store import backup, database

BACKED_UP = {
    *("migration", "project", "alias", "memory", "memory_clock", "search_clock", "model_call", "entry", "item"),
    *("clone", "project_link", "moved_memory", "cue_clock"),
    *("notice", "pause", "sighting", "wanted_summary", "sync_link", "sync_record", "turn_cursor"),
    *(
        "capture_session",
        "capture_barred",
        "capture_barred_file",
        "capture_transcript",
        "withheld_period",
        "reset_turn",
    ),
    *("usage_session", "usage_file", "usage_model", "usage_request", "usage_day"),
}


def test_each_table_is_known_to_hold_no_session_text_or_is_left_out(project):
    tables = database.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    assert {name for (name,) in tables} - backup._LEFT_OUT <= BACKED_UP


def test_a_released_store_is_backed_up_before_it_is_migrated_and_can_be_restored(machine):
    shutil.copytree(Path(__file__).with_name("released") / "0.1.0", machine.somtum_home)
    count = len(machine.json("export", "--include-deleted"))
    [saved] = backup.listed()
    with closing(sqlite3.connect(saved)) as copy:
        assert copy.execute("SELECT max(name) FROM migration").fetchall() == [("006_sync",)]
    assert b"Always use pnpm" not in saved.read_bytes()
    (machine.somtum_home / "somtum.db").write_bytes(b"")
    assert machine.json("repair")["memories"] == 6 and len(machine.json("export", "--include-deleted")) == count
