"""Each test breaks one thing, sees the finding, applies the printed fix, and sees it clear."""

import json
import shutil
import sqlite3
import time

import pytest

from rig import programs
from rig.claude import Claude
from rig.doctor import assert_found_and_fixed, troubles
from rig.plugins import install_plugin
from rig.sessions import Session, answer, fact, use_server
from somtum.text import tokens

RULE = "Never edit the vendor folder"


@pytest.fixture(autouse=True)
def _tools(machine):
    for name in ("mv", "chmod"):
        machine.put_on_path(programs.system_program(name))


def test_a_new_machine_has_no_fault(machine):
    assert "advice" in machine.somtum("doctor").stdout


def test_an_agent_that_is_not_set_up(machine, server):
    assert troubles(machine, "agents")
    Claude(machine, server)
    assert not troubles(machine, "agents")
    assert_found_and_fixed(machine, "Claude Code", "advice", "not set up", agree=True)


@pytest.mark.parametrize("offset", [0, 8192 + 8])
def test_a_damaged_database(machine, offset):
    machine.somtum("remember", "x")
    path = machine.somtum_home / "somtum.db"
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    connection.close()
    with path.open("r+b") as stream:
        stream.seek(offset)
        stream.write(b"\xff" * 64)
    assert_found_and_fixed(machine, "database", "fault", "damaged")


def test_a_database_that_others_can_read(machine):
    machine.somtum("remember", "x")
    (machine.somtum_home / "somtum.db").chmod(0o644)
    assert_found_and_fixed(machine, "privacy", "fault", "Other users")


@pytest.mark.parametrize(
    ("text", "level", "words"),
    [
        ("a: [", "fault", "YAML"),
        ("enabled: false", "advice", "switched off"),
        ("injection: {k: 0}", "advice", "injection.k"),
        ("injection: {max_chars: 10}", "advice", "no room"),
        ("extraction: {backend: agent}\nbudget: {daily_tokens: 10}", "advice", "too small"),
        ("extraction: {base_url: 'http://127.0.0.1:1'}", "advice", "does nothing"),
        ("injection: {kk: 1}", "fault", "Did you mean injection.k?"),
    ],
)
def test_settings_that_are_broken_or_contradict_each_other(machine, text, level, words):
    machine.configure(text)
    assert_found_and_fixed(machine, "settings", level, words)


def test_mending_a_misspelt_agent_lets_no_other_in(machine):
    machine.configure("privacy: {agents: [claude, gptme]}")
    assert_found_and_fixed(machine, "settings", "advice", "does not exist")
    assert machine.json("config", "get", "privacy.agents") == ["claude-code", "gptme"]


def test_a_missing_vocabulary(machine):
    machine.environ["TIKTOKEN_CACHE_DIR"] = str(cache := machine.folder / "tiktoken")
    [finding] = troubles(machine, "vocabulary")
    assert "vocabulary could not be downloaded" in machine.run("sh", "-c", f"{finding['fix']} -y").stdout
    shutil.copytree(programs.vocabulary(), cache, dirs_exist_ok=True)  # The download itself cannot be had in a test.
    assert (cache / tokens.VOCABULARY_FILE).exists() and not troubles(machine, "vocabulary")


def test_a_plugin_that_does_not_load(machine):
    install_plugin(machine, "bad", "import nothing_of_this_name")
    assert "bad failed" in troubles(machine, "plugin")[0]["message"]
    del machine.environ["PYTHONPATH"]
    assert not troubles(machine, "plugin")


def test_old_memories_that_were_never_recalled(machine):
    old = (time.time() - 91 * 86_400) * 1000
    rows = [{"title": "Kafka keeps seven days", "created_at": old}, {"title": "Never asked for", "created_at": old}]
    machine.somtum("import", "-", stdin=json.dumps([*rows, {"title": "Recent"}]))
    assert machine.prompt("how many days does kafka keep?")
    assert_found_and_fixed(machine, "unused memories", "advice", "never recalled: 1.", agree=True)
    assert {memory["title"] for memory in machine.json("list")} == {"Kafka keeps seven days", "Recent"}


def test_a_low_breakeven_is_only_advice(machine, server):
    use_server(machine, server)
    server.queue.append(answer(fact(RULE, RULE)))
    Session(machine).user(RULE).pad().end()
    assert_found_and_fixed(machine, "breakeven", "advice", "expected with fewer than about 20")


@pytest.mark.parametrize("given", [False, True])
def test_a_rule_that_had_to_be_repeated(machine, given):
    Session(machine, at=time.time() - 999).user(f"{RULE}.").agent("Understood.").end()
    second = Session(machine)
    if given:
        assert machine.prompt("edit the vendor folder", session=second.id)
        time.sleep(2)  # A rule that arrives with the very prompt that repeats it came too late.
    second.user(f"{RULE}!").agent("Sorry.").end()
    [repeated] = machine.json("stats")["repeated_rules"]
    assert (repeated["missed"], repeated["ignored"]) == (not given, given)
    assert RULE in machine.somtum("stats").stdout
    assert_found_and_fixed(machine, "repeated rule", "advice", "ignored" if given else "1x missed", agree=given)


def test_a_promoted_memory_that_was_since_replaced(machine):
    id = machine.json("remember", "Always squash")["id"]
    machine.somtum("suggest-claude-md", "-y")
    machine.somtum("remember", "Never squash", "--replaces", id)
    assert_found_and_fixed(machine, "promoted memories", "advice", "Always squash", agree=True)
