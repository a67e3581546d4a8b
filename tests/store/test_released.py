"""What users stored with a release opens, whole, in every later one. Never change these files: add a migration."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rig.releases import FILES, REMOTE
from rig.sessions import Session, use_server
from somtum import Settings
from somtum.sessions import digest
from somtum.sessions.reader import Reading

RELEASES = sorted(Path(__file__).with_name("released").iterdir())
OF_TODAY = {"spent_today"}


def assert_holds(now, then, where):
    """A later release may say more."""
    if isinstance(then, dict):
        for key in then.keys() - OF_TODAY:
            assert_holds(now[key], then[key], f"{where}.{key}")
    elif isinstance(then, list):
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{number}]")
    else:
        assert now == then, where


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_store_opens_whole_and_works(machine, release):
    shutil.copytree(release, machine.somtum_home)
    machine.commit(FILES)
    machine.git("remote", "add", "origin", REMOTE)
    for command, then in json.loads((release / "reports.json").read_bytes()).items():
        assert_holds(machine.json(*command.split()), then, command)
    assert "half even" in machine.prompt("how are invoices rounded?", session="later")
    machine.somtum("config", "set", "extraction.backend", "local")
    machine.somtum("capture")
    assert "pnpm" in machine.json("search", "pnpm")[0]["title"]


def test_a_released_cursor_still_covers_its_turns_and_keeps_those_that_wait(machine, server):
    shutil.copytree(RELEASES[0], machine.somtum_home)
    machine.git("remote", "add", "origin", REMOTE)
    use_server(machine, server)
    session = Session(machine).user("about apples " * 400).pad().user("about pears").pad()
    lines = list(digest.lines(Reading("claude-code", session.path), Settings(), str(machine.project)))
    assert lines[2].part == 2
    with closing(sqlite3.connect(machine.somtum_home / "somtum.db")) as db, db:
        [(number, project)] = db.execute("SELECT number, project FROM capture_session WHERE id = 'captured'")
        db.execute("UPDATE capture_session SET id = ? WHERE number = ?", (session.id, number))
        old = [(project, f"{line.turn}.{line.part}", number) for line in lines]
        db.executemany("INSERT INTO capture_line VALUES (NULL, ?, ?, ?, 'extracted', NULL)", old)
    session.user("about quinces").pad().end()
    sent = "".join(seen.text for seen in server.requests)
    assert "quinces" in sent and "Always use pnpm, never npm." in sent
    assert "apples" not in sent and "pears" not in sent
