import json
import sqlite3
import time
from contextlib import closing

import pytest

from rig import doctor
from somtum import Request, Turn, registry
from somtum.runtime import installation
from somtum.sessions.reader import Reading

SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id, parent_id, directory, revert, permission, time_created, time_updated);
    CREATE TABLE message (id, session_id, time_created, time_updated, data);
    CREATE TABLE part (id, message_id, session_id, data);
"""
TOKENS = {"input": 10, "output": 5, "reasoning": 3, "cache": {"read": 100, "write": 20}}
NOW = int(time.time() * 1000) - 900_000


@pytest.fixture
def db(machine):
    """As OpenCode's own connection, which here waits for nobody."""
    (folder := machine.home / ".local/share/opencode").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "opencode.db", isolation_level=None, timeout=0)) as db:
        db.executescript(SCHEMA)
        db.execute("INSERT INTO session VALUES ('s', NULL, ?, NULL, NULL, ?, ?)", (str(machine.project), NOW, NOW))
        for number, prompt in enumerate(("One", "Two")):
            add(db, 2 * number, {"role": "user"}, {"type": "text", "text": prompt})
            add(db, 2 * number + 1, {"role": "assistant", "modelID": "m", "tokens": TOKENS})
        yield db


def add(db, number, message, *parts, session="s"):
    id = f"msg_{session}{number}"
    db.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (id, session, *[NOW + number] * 2, json.dumps(message)))
    for place, part in enumerate(parts):
        db.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (f"prt_{id}{place}", id, session, json.dumps(part)))


def turns(path):
    return [each for each in Reading("opencode", path) if isinstance(each, Turn)]


@pytest.fixture
def path(db):
    return next(registry.harness("opencode").transcripts())


def test_a_reading_holds_no_lock_waits_for_no_writer_and_changes_nothing(db, path):
    reading = registry.harness("opencode").read(path)
    assert next(reading).text == "One"
    add(db, 4, {"role": "user"}, {"type": "text", "text": "Three"})
    assert db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
    before = path.parent.read_bytes()
    db.execute("BEGIN IMMEDIATE")
    db.execute("DELETE FROM part")
    assert [turn.text for turn in turns(path)] == ["One", "Two", "Three"] and path.parent.read_bytes() == before


def test_undone_turns_are_dropped_when_marked_and_when_deleted(db, path):
    first = Reading("opencode", path)
    db.execute("""UPDATE session SET revert = '{"messageID": "msg_s2"}'""")
    assert [each.text for each in first if isinstance(each, Turn)] == ["One"] and len(first.dropped) == 1
    db.executescript("UPDATE session SET revert = NULL; DELETE FROM message WHERE id >= 'msg_s2'")
    second = Reading("opencode", path, stored=lambda: first.dropped)
    assert [each.text for each in second if isinstance(each, Turn)] == ["One"] and second.dropped == first.dropped


def test_a_forks_copies_keep_their_keys_and_are_not_counted(machine, db, path):
    db.execute("INSERT INTO session VALUES ('f', NULL, ?, NULL, NULL, ?, ?)", (str(machine.project), NOW + 9, NOW + 9))
    add(db, 0, {"role": "user"}, {"type": "text", "text": "One"}, session="f")
    for number in (1, 10):
        add(db, number, {"role": "assistant", "modelID": "m", "tokens": TOKENS}, session="f")
    assert turns(path.with_name("f")) == turns(path)[:1]
    assert {row["key"]: row["total"] for row in machine.json("usage", "--by", "session")["rows"]} == {
        "s": 276,
        "f": 138,
    }


def test_tools_and_answers(db, path):
    def tool(name, input, **state):
        return {"type": "tool", "tool": name, "state": {"status": "completed", "input": input, "output": "."} | state}

    parts = [
        tool("bash", {"command": "cat a.py", "workdir": "src"}, metadata={"exit": 1}),
        tool("apply_patch", {"patchText": "*** Update File: b.py\n*** Add File: c.py\n"}),
        tool("todowrite", {"todos": [{"content": "Test it", "status": "pending"}]}),
        tool("question", {}, metadata={"answers": [["Always use tabs"]]}),
    ]
    add(db, 4, {"role": "assistant", "tokens": TOKENS}, *parts)
    _, _, _, read, _, patch, todo, *_, answer = turns(path)
    assert (read.paths, read.failed, patch.paths, patch.failed) == (("src/a.py",), True, ("b.py", "c.py"), False)
    assert list(registry.harness("opencode").todos(todo, {}).values()) == ["Test it"]
    assert (answer.kind, answer.text) == ("prompt", "Always use tabs")


@pytest.mark.parametrize(
    "change",
    [
        "CREATE TABLE session_v2 (id)",
        "CREATE TABLE session_message AS SELECT 'new' AS session_id, 'assistant' AS type",
        "ALTER TABLE session RENAME TO conversation",
        "ALTER TABLE part RENAME data TO body",
        "UPDATE message SET data = replace(data, 'tokens', 'usage')",
    ],
)
def test_an_unknown_schema_is_a_finding_and_not_zeros(machine, db, path, change):
    registry.harness("opencode").install(installation.setup())
    db.execute(change)
    [finding] = doctor.troubles(machine, "OpenCode")
    assert finding["level"] == "fault" and "does not know its schema" in finding["message"]
    done = machine.somtum("usage")
    assert "opencode" in (done.stdout + done.stderr).lower().partition("could not")[2]
    prompt = {"hook": "prompt", "sessionID": "s", "directory": str(machine.project), "texts": [{"text": "Hello"}]}
    machine.somtum("remember", "Never commit to main", "--kind", "rule")
    assert "Never commit to main" in str(machine.send(prompt, "opencode"))


def test_a_provider_with_prices_of_its_own_is_part_of_the_models_name(db, path):
    for number, provider in enumerate(("anthropic", "openrouter", "ollama"), 10):
        add(db, number, {"role": "assistant", "providerID": provider, "modelID": "m", "tokens": TOKENS})
    models = [each.model for each in Reading("opencode", path, turns=False) if isinstance(each, Request)]
    assert models[-3:] == ["m", "openrouter/m", "ollama/m"]
