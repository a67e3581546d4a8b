import json
import sqlite3

import pytest

from rig.stream import Stream

KEY = "sk-ant-api03-madeUp0123456789abcdefghij"


def test_remember_list_show_and_edit(machine):
    machine.commit({"src/pay.py": "x\n"})
    arguments = ["Round half even", "--body", "Auditors", "--kind", "decision", "--file", "pay.py", "--tag", "money"]
    memory = machine.json("remember", *arguments, cwd=machine.project / "src")
    assert (memory["files"], memory["scope"], memory["evidence"]) == (["src/pay.py"], "project", None)
    machine.somtum("edit", memory["id"][:6], "--title", "Round half up", "--pin")
    shown = machine.json("show", memory["id"][:6])
    assert (shown["title"], shown["pinned"], shown["history"][0]["title"]) == ("Round half up", True, "Round half even")
    assert machine.json("list", "--kind", "rule") == []
    assert "(pinned) Round half up" in machine.somtum("list").stdout
    assert 'No memory starts with "zz"' in machine.refused("show", "zz")
    assert "not inside" in machine.refused("remember", "x", "--file", "../elsewhere")


def test_forget_names_the_memory_that_it_brings_back(machine):
    old = machine.json("remember", "Port 4000")["id"]
    new = machine.json("remember", "Port 5000", "--replaces", old)["id"]
    other = machine.json("remember", "Logs are in UTC")["id"]
    assert "brings back" not in machine.somtum("forget", other).stdout
    assert f"This brings back {old[:8]}  Port 4000" in machine.somtum("forget", new).stdout
    assert machine.somtum("restore", new[:5]).stdout == f"Restored {new[:8]}  Port 5000\n"


def test_an_empty_list_says_why_it_is_empty(machine):
    assert "No memories here" in machine.somtum("list", "--pinned").stdout
    id = machine.json("remember", "Port 4000")["id"]
    assert "No memory matches --kind and --pinned." in machine.somtum("list", "--pinned", "--kind", "rule").stdout
    machine.somtum("forget", id)
    assert "All memories here are hidden" in machine.somtum("list").stdout
    machine.somtum("purge", "--older-than", "0d", "-y")
    assert "No memories here" in machine.somtum("list").stdout


def test_a_memory_whose_file_changed_is_marked_in_plain_words(machine):
    machine.commit({"pay.py": "x\n"})
    id = machine.json("remember", "Round half even", "--file", "pay.py")["id"]
    machine.commit({"pay.py": "changed\n"})
    assert "(may be out of date) Round half even" in machine.somtum("list").stdout
    assert "pay.py changed since" in machine.somtum("show", id).stdout


def test_edit_in_an_editor_loses_nothing(machine):
    id = machine.json("remember", "Port 4000", "--body", "line one\nline two")["id"]
    machine.somtum("edit", id, env={"EDITOR": "sed -i s/4000/5000/"})
    assert [machine.json("show", id)[key] for key in ("title", "body")] == ["Port 5000", "line one\nline two"]
    assert "edit.yaml" in machine.refused("edit", id, env={"EDITOR": "sed -i s/other/wonderful/"})
    assert "wonderful" in (machine.somtum_home / "edit.yaml").read_text()


def test_only_global_memories_cross_projects(machine):
    other = machine.repository("other")
    machine.somtum("remember", "Invoices are rounded half even")
    machine.somtum("remember", "Commit messages are written in the imperative", "--global")
    assert [memory["scope"] for memory in machine.json("-C", other, "list")] == ["global"]
    assert "Invoices" not in (added := machine.prompt("how are invoices rounded?", cwd=other))
    assert "imperative" in added


@pytest.mark.parametrize("command", [["forget", "--all"], ["reset"]])
def test_destroying_asks_first_and_spares_the_rest(machine, command):
    other = machine.repository("other")
    machine.somtum("remember", "Here"), machine.somtum("remember", "Everywhere", "--global")
    machine.somtum("-C", other, "remember", "There")
    assert "-y" in machine.refused(*command)
    machine.somtum(*command, "--dry-run")
    assert len(machine.json("list")) == 2
    machine.somtum(*command, "-y")
    assert [memory["title"] for memory in machine.json("list")] == ["Everywhere"]
    assert len(machine.json("-C", other, "list")) == 2


def test_forget_a_branch_and_restore(machine):
    machine.somtum("remember", "On main")
    machine.git("switch", "-qc", "idea")
    id = machine.json("remember", "On the branch")["id"]
    assert [memory["id"] for memory in machine.json("forget", "--branch", "idea", "-y")] == [id]
    machine.somtum("restore", id)
    assert len(machine.json("list")) == 2


@pytest.mark.parametrize("erase", [["purge", "--older-than", "0d", "-y"], ["reset", "-y"]])
def test_erased_text_is_gone_from_every_file(machine, erase):
    id = machine.json("remember", "Zanzibar quokka deploys", "--body", "xylophone", "--tag", "marmalade")["id"]
    machine.somtum("edit", id, "--body", "kumquat")
    with Stream(machine) as warm:  # An open connection keeps the WAL alive.
        assert "quokka" in warm.prompt("zanzibar quokka deploys")
        machine.somtum("forget", id)
        assert machine.json("purge", "--older-than", "60d", "-y") == {"purged": 0}
        machine.somtum(*erase)
        stored = machine.stored_bytes().lower()
        assert not [word for word in (b"zanzibar", b"quokka", b"xylophon", b"marmalad", b"kumquat") if word in stored]
        assert warm.prompt("zanzibar quokka deploys", session="next") == ""


def test_secrets_reach_no_file_and_no_export(machine):
    machine.somtum("remember", f"Use {KEY}", "--body", "a <private>my salary</private> b", "--tag", KEY)
    machine.somtum("import", "-", stdin=json.dumps({"title": "t", "evidence": {"quote": KEY, "speaker": "user"}}))
    machine.prompt(f"use {KEY}")
    everything = machine.stored_bytes() + machine.somtum("export").stdout.encode()
    assert b"madeUp0123" not in everything and b"salary" not in everything


def test_stored_text_stays_text_in_a_terminal(machine):
    id = machine.json("remember", "[bold]a[/bold] \x1b[2J\x1b]0;x\x07 <b>")["id"]
    for command in (["list"], ["show", id], ["search", "bold"]):
        printed = machine.somtum(*command).stdout
        assert "[bold]a[/bold]" in printed and "\x1b" not in printed and "\x07" not in printed


def test_ids_are_shown_as_long_as_needed(machine):
    rows = [{"id": f"01HZX3K9QW{end}", "title": f"Kafka topic {end}"} for end in ("AAAA", "BBBB")]
    machine.somtum("import", "-", stdin=json.dumps(rows))
    assert "[01HZX3K9QWA," in machine.prompt("kafka topic AAAA")
    assert "Several" in machine.refused("show", "01HZX3K9")


def test_the_database_is_its_owners_alone_and_a_newer_one_is_left_untouched(machine):
    machine.somtum("remember", "x")
    path = machine.somtum_home / "somtum.db"
    assert path.stat().st_mode & 0o777 == 0o600
    connection = sqlite3.connect(path, isolation_level=None)
    connection.execute("INSERT INTO migration VALUES ('999_later')")
    connection.close()
    before = path.read_bytes()
    assert "newer Somtum" in machine.refused("remember", "y")
    assert path.read_bytes() == before
