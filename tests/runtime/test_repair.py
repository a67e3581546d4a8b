"""A damaged database loses as little as can be, and brings back nothing that was erased."""

import json
import os
import sqlite3
import time
from contextlib import closing

import pytest

from rig import programs
from rig.machine import SOMTUM
from rig.sessions import Session, use_server
from somtum.memory import editing, write
from somtum.runtime import worker
from somtum.store import backup, calls, database, memories

PAGE = 4096


@pytest.fixture
def file(machine, project):
    machine.configure("retrieval: {strategy: bm25}")
    return machine.somtum_home / "somtum.db"


def remember(project, title, **fields):
    return write.remember(project, write.Statement(title=title, origin="typed", by_user=True, **fields)).memory


def fill(machine, count=300):
    rows = [{"title": f"Fact {number} holds", "body": "long " * 2000 * (number % 50 == 0)} for number in range(count)]
    machine.somtum("import", "-", stdin=json.dumps(rows))


def zero(file, *, holding=None, page=None):
    database.db.close()
    content = bytearray(file.read_bytes())
    start = (content.index(holding) // PAGE if holding else page - 1) * PAGE
    content[start : start + PAGE] = bytes(PAGE)
    file.write_bytes(content)


def empty(file):
    database.db.close()
    file.write_bytes(b"")


def titles(machine):
    return {each["title"] for each in machine.json("export")}


def root_page(table):
    return database.rows("SELECT rootpage FROM sqlite_master WHERE name = ?", table)[0][0]


@pytest.mark.parametrize("where", ["a leaf", "the root", "the first page", "the end"])
def test_every_memory_on_an_intact_page_is_exported_and_recovered(machine, file, where):
    fill(machine)
    if where == "the end":
        database.db.close()
        os.truncate(file, file.stat().st_size - PAGE)
    else:
        page = {"the root": root_page("memory"), "the first page": 1}.get(where)
        zero(file, page=page, holding=None if page else b'"Fact 123 holds"')
    damaged = file.read_bytes()
    intact = {title for number in range(300) if (title := f"Fact {number} holds").encode() in damaged}
    assert len(intact) > 285 and titles(machine) == intact and file.read_bytes() == damaged

    [finding] = machine.json("doctor", check=False)
    assert (finding["level"], finding["fix"]) == ("fault", "somtum repair")
    assert "There was no backup" in machine.somtum("repair").stdout
    assert titles(machine) == intact and machine.json("search", "Fact 250")[0]["body"].count("long") == 2000
    assert [path.read_bytes() for path in machine.somtum_home.glob("damaged-files/*/somtum.db")] == [damaged]
    assert machine.json("repair") == {"repaired": False}


@pytest.mark.parametrize("table", ["memory", "cue", "usage_session"])
def test_a_store_that_has_been_in_use_is_repaired_and_its_cues_work(machine, project, file, table):
    remember(project, "Seeding wipes the accounts", commands=("make seed",))
    Session(machine).user("Always use pnpm").agent("OK.").end()
    assert "pnpm" in machine.added("SessionStart") and database.rows("SELECT 1 FROM cue")
    machine.wait_until_idle()
    backup.take_if_possible()
    Session(machine).agent("Newer than the backup.").end()
    zero(file, page=root_page(table))
    machine.somtum("repair")
    assert titles(machine) == {"Seeding wipes the accounts", "Always use pnpm"}
    assert "Seeding wipes" in machine.somtum("explain", "--command", "make seed").stdout
    assert "pnpm" in machine.added("SessionStart", session="later")


def test_no_table_that_refers_to_a_memorys_row_is_copied(project):
    """A repair gives the memories new row numbers."""
    sql = "SELECT name FROM sqlite_master, pragma_foreign_key_list(name) WHERE \"table\" = 'memory'"
    assert {"cue"} <= {name for (name,) in database.rows(sql)} <= backup.DERIVED


def test_the_backup_fills_the_gap_and_what_is_newer_is_salvaged_from_the_wal(machine, project, file):
    fill(machine)
    worker.run(wait=True)
    database.db.close()
    with closing(sqlite3.connect(file)) as holder:  # While it is open, new memories stay in the WAL.
        holder.execute("SELECT * FROM project").fetchall()
        machine.somtum("remember", "Newer than the backup")
        saved = {path: path.read_bytes() for path in (file, file.with_name("somtum.db-wal"))}
    for path, content in saved.items():
        path.write_bytes(content)
    assert b"Newer than" not in saved[file]
    zero(file, holding=b'"Fact 123 holds"')
    machine.somtum("repair")
    assert len(titles(machine)) == 301


@pytest.mark.parametrize("damage", [empty, lambda file: (database.db.close(), file.unlink())], ids=["empty", "gone"])
def test_erasures_private_marks_opt_outs_and_spending_survive_a_restore(machine, project, file, server, damage):
    use_server(machine, server, more="retrieval: {strategy: bm25}")
    purged, forgotten, private, _ = (remember(project, title) for title in ("Zebra", "Yak", "Xerus", "Wombat"))
    worker.run(wait=True)
    editing.purge(project, editing.forget(project, [purged]))
    editing.forget(project, [forgotten])
    editing.edit(project, private.id, private=True)
    Session(machine).user("about apples").pad().end()
    spent = calls.spent_today()
    other = machine.repository("other")
    machine.somtum("config", "set", "enabled", "false", cwd=other)
    machine.git("remote", "add", "origin", "git@git.invalid:team/other.git", cwd=other)
    machine.somtum("list", cwd=other)
    damage(file)

    assert "somtum repair" in machine.refused("list") and machine.json("doctor", check=False)[0]["level"] == "fault"
    machine.somtum("repair")
    assert {each["title"]: each["private"] for each in machine.json("export")} == {"Xerus": True, "Wombat": False}
    assert machine.json("stats")["budget"]["spent_today"] == spent > 0
    assert machine.json("config", "get", "enabled", cwd=other) is False
    assert b"Zebra" not in machine.stored_bytes()


def test_sync_pauses_after_a_restore(machine, project, file):
    machine.git("init", "-q", "--bare", remote := machine.folder / "remote.git")
    machine.somtum("config", "set", "sync.remote", remote)
    machine.somtum("sync", "-y")
    remember(project, "Not sent yet")
    backup.take_daily()
    empty(file)
    assert "Sync is paused" in machine.somtum("repair").stdout
    machine.somtum("capture")
    assert machine.git("for-each-ref", cwd=remote) == "" and machine.json("sync", "status")[0]["state"] == "not_agreed"
    assert machine.json("sync", "-y")[0]["sent"] == 1


def test_a_backup_holds_no_turn_and_waiting_turns_are_read_again(machine, file, server):
    use_server(machine, server, more="budget:\n  daily_tokens: 0")
    Session(machine).user("about the zebra crossing").ran("make zebra").pad().end()
    assert b"zebra" in file.read_bytes() + file.with_name("somtum.db-wal").read_bytes()
    assert [b"zebra" in path.read_bytes() for path in backup.listed()] == [False]
    empty(file)
    use_server(machine, server)
    machine.somtum("repair")
    machine.somtum("capture")
    assert ["zebra crossing" in seen.text for seen in server.requests] == [True]


@pytest.mark.parametrize("command", [("purge", "--older-than", "0d"), ("reset",)])
def test_purge_and_reset_reach_backups_and_damaged_files(machine, project, file, command):
    memory = remember(project, "The zebra fact")
    backup.take_daily()
    zero(file, page=root_page("notice"))
    machine.somtum("repair")
    machine.somtum("forget", memory.id)
    machine.somtum(*command, "-y")
    assert b"zebra" not in machine.stored_bytes().lower() and len(backup.listed()) == 1


def test_the_user_is_told_once_in_each_session(machine, file):
    zero(file, page=1)
    told = [machine.hook("UserPromptSubmit", prompt="hello", session=session) for session in ("a", "a", "b")]
    assert told[0] == told[2] and told[1] is None and list(told[0]) == ["systemMessage"]
    assert "somtum repair" in told[0]["systemMessage"]
    machine.somtum("repair")
    assert machine.hook("UserPromptSubmit", prompt="hello", session="c") is None


def test_backups_rotate_and_a_damaged_database_pushes_none_out(machine, project, file):
    for _ in range(backup.KEPT + 2):
        backup.take_daily()
        backup.take_daily()
        os.utime(backup.listed()[0], (time.time() - 90_000,) * 2)
    before = backup.listed()
    assert [int(path.stem) for path in before] == [5, 4, 3]
    zero(file, page=root_page("sighting"))
    backup.take_daily()
    assert (
        backup.listed() == before and "somtum repair" in machine.hook("UserPromptSubmit", prompt="hi")["systemMessage"]
    )


def test_a_damaged_backup_is_passed_over(machine, project, file):
    remember(project, "In both backups")
    backup.take_if_possible()
    backup.take_if_possible()
    zero(backup.listed()[0], page=1)
    empty(file)
    machine.somtum("repair")
    assert titles(machine) == {"In both backups"}


def test_a_read_only_home_is_exported(machine, project, file):
    remember(project, "Still readable")
    assert memories.listed(project.id)
    database.db.close()
    for path in (file, machine.somtum_home):
        path.chmod(0o500)
    # File modes do not bind root unless it gives up the right to override them.
    bound = [programs.system_program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert machine.run(*bound, SOMTUM, "remember", "New", check=False).returncode
    assert "Still readable" in machine.run(*bound, SOMTUM, "export").stdout
    machine.somtum_home.chmod(0o700)
