"""A session need not be a file."""

import runpy
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from rig.plugins import install_plugin
from somtum.kit.conformance import HarnessTests
from somtum.runtime import installation

SOURCE = Path(__file__).with_name("somtum_ledgerbot.py")


class Ledgerbot:
    def __init__(self, machine):
        install_plugin(machine, "ledgerbot", SOURCE.read_text())
        self.harness, self.setup = runpy.run_path(str(SOURCE))["Ledgerbot"](), installation.setup()
        self.directory, self.file = machine.project, machine.home / ".ledgerbot/chats.db"
        self.file.parent.mkdir()

    def say(self, prompt, chat="s", ago=0):
        with closing(sqlite3.connect(self.file)) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS message (id INTEGER PRIMARY KEY, chat, directory, at, text, tokens)")
            for text, tokens in ((prompt, 0), ("Noted.", 100)):
                row = chat, str(self.directory), time.time() - ago, text, tokens
                db.execute("INSERT INTO message VALUES (NULL, ?, ?, ?, ?, ?)", row)
        return [100]

    def payload(self, moment, chat="s"):
        where = {"chat": chat, "in": str(self.directory)}
        return {"start": None, "prompt": where | {"said": "hello"}, "end": where}[moment]


@pytest.fixture
def agent(machine):
    return Ledgerbot(machine)


class TestLedgerbot(HarnessTests):
    pass


def titles(machine):
    return sorted(each["title"] for each in machine.json("list"))


def test_its_sessions_are_captured_and_counted(machine, agent):
    agent.say("Always use tabs in Makefiles", chat="old")
    for prompt in ("Always use pnpm, never npm", "Never commit to main"):
        agent.say(prompt)
        machine.send(agent.payload("end"), "ledgerbot")
        machine.somtum("capture")
    assert titles(machine) == ["Always use pnpm, never npm", "Never commit to main"]
    assert {row["key"]: row["total"] for row in machine.json("usage", "--by", "session")["rows"]} == {
        "s": 200,
        "old": 100,
    }
    assert machine.json("tokens", "s")["totals"]["requests"] == 2
    assert {each["id"]: each["state"] for each in machine.json("sessions")} == {
        "s": "captured",
        "old": "not_backfilled",
    }
    machine.somtum("backfill", agent.file, "-y")
    assert len(titles(machine)) == 3


def test_one_that_went_quiet_is_captured_though_the_file_is_in_use(machine, agent):
    agent.say("Always use pnpm, never npm", ago=3600)
    agent.say("Never commit to main", chat="busy")
    for chat in ("s", "busy"):
        machine.send(agent.payload("prompt", chat), "ledgerbot")
    machine.somtum("capture", "--ended")
    assert titles(machine) == ["Always use pnpm, never npm"]
