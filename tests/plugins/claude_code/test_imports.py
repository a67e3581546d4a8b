import json
import re
import shlex
import sqlite3
from contextlib import closing

import pytest

from rig.machine import SOMTUM
from rig.terminal import Terminal

NOTE = """---
name: real-database
description: Tests use a real database: mocks hid a broken migration
metadata:
  type: feedback
---

Never mock it.

**Why:** the outage in May.
"""
SCHEMA = """
CREATE TABLE sdk_sessions (content_session_id, memory_session_id, project);
CREATE TABLE observations (
    id INTEGER PRIMARY KEY, memory_session_id, project, text, type, title, subtitle, facts, narrative, concepts,
    files_read, files_modified, created_at_epoch
);
"""
SESSION = "11111111-2222-4333-8444-555555555555"


def claude_folder(machine, root):
    folder = machine.home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(root))
    (folder / "memory").mkdir(parents=True, exist_ok=True)
    return folder


def auto_memory(machine, root, **files):
    for name, text in files.items():
        (claude_folder(machine, root) / "memory" / f"{name}.md").write_text(text)


def transcript(machine, root):
    line = {"type": "user", "uuid": "u", "sessionId": SESSION, "cwd": str(root), "message": {"content": "hi"}}
    (claude_folder(machine, root) / f"{SESSION}.jsonl").write_text(json.dumps(line) + "\n")


def claude_mem(machine, *rows):
    (machine.home / ".claude-mem").mkdir()
    with closing(sqlite3.connect(file := machine.home / ".claude-mem/claude-mem.db")) as database, database:
        database.executescript(SCHEMA)
        database.execute("INSERT INTO sdk_sessions VALUES (?, 'known', 'api')", [SESSION])
        for row in ({"type": "discovery", "created_at_epoch": 1_780_000_000_000} | row for row in rows):
            database.execute(
                f"INSERT INTO observations ({','.join(row)}) VALUES ({','.join('?' * len(row))})", [*row.values()]
            )
    return file


def titles(machine, root=None):
    return sorted(memory["title"] for memory in machine.json("export", cwd=root))


def test_auto_memory_goes_to_the_project_that_it_came_from(machine):
    other = machine.repository("my.shop/web_app")
    index = "# Memory\n\n- [Real database](database.md) — no mocks\n- Staging resets at night\n"
    auto_memory(machine, other, MEMORY=index, database=NOTE)
    auto_memory(
        machine, machine.project, user='---\nname: role\ndescription: "Prefers \\"short\\" answers"\ntype: user\n---\n'
    )
    assert machine.json("import", "--from", "claude-code", "--dry-run")["added"] == 3 and not titles(machine)
    machine.somtum("import", "--from", "claude-code")
    assert titles(machine) == ['Prefers "short" answers']
    assert {m["title"]: (m["body"], m["private"], m["origin"]) for m in machine.json("export", cwd=other)} == {
        "Staging resets at night": ("", True, "imported"),
        "Tests use a real database: mocks hid a broken migration": (NOTE.split("---")[2].strip(), True, "imported"),
    }
    auto_memory(machine, other, database=NOTE.replace("May", "June"))
    again = machine.json("import", "--from", "claude-code")
    assert (again["added"], again["updated"], again["unchanged"]) == (0, 1, 2)


def test_folders_with_one_name_are_told_apart_by_a_session_or_not_at_all(machine):
    first, second = machine.repository("a/b"), machine.repository("a-b")
    auto_memory(machine, first, MEMORY="- Of the first")
    [left_out] = machine.json("import", "--from", "claude-code")["left_out"]
    assert left_out["reason"] == "several folders have that name"
    transcript(machine, first)
    machine.somtum("import", "--from", "claude-code")
    assert (titles(machine, first), titles(machine, second)) == (["Of the first"], [])


def test_the_advice_for_a_moved_project_works(machine):
    auto_memory(machine, machine.folder / "moved away", MEMORY="- Logs are in UTC")
    advice = re.search("somtum import .*", machine.somtum("import", "--from", "claude-code").stdout)[0]
    assert not titles(machine)
    machine.somtum(*shlex.split(advice)[1:])
    assert titles(machine) == ["Logs are in UTC"]


def test_claude_mem_is_filed_by_session_then_by_a_name_that_only_one_folder_has(machine):
    first, second = machine.repository("one/api"), machine.repository("two/api")
    transcript(machine, first)
    machine.somtum("list", cwd=second)
    fix = {"title": "Race fixed", "facts": '["Two writers"]', "narrative": "key sk-ant-api03-" + "a1B2" * 20}
    file = claude_mem(
        machine,
        {"project": "api", "memory_session_id": "known", "title": "Of the first"},
        {"project": "api", "memory_session_id": "gone", "title": "Of either"},
        {"project": "project/tree", "type": "bugfix", "files_modified": json.dumps([f"{machine.project}/a.py"])} | fix,
        {"project": "project", "text": "An old row has only text"},
    )
    before = file.read_bytes()
    result = machine.json("import", "--from", "claude-mem")
    assert result["left_out"] == [{"project": "api", "notes": 1, "reason": "several folders have that name"}]
    assert (titles(machine, first), titles(machine, second)) == (["Of the first"], [])
    fixed, old = sorted(machine.json("export"), key=lambda memory: memory["kind"])
    assert (fixed["kind"], fixed["files"], fixed["private"]) == ("bugfix", ["a.py"], True)
    assert fixed["body"].startswith("- Two writers") and fixed["created_at"].startswith("2026-05-28")
    assert old["title"] == "An old row has only text" and b"a1B2a1B2" not in machine.stored_bytes()
    assert machine.json("import", "--from", "claude-mem", file)["added"] == 0 and file.read_bytes() == before
    assert "SQLite database" in (error := machine.refused("import", file)) and "--from claude-mem" in error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--from", "claude-mem"], "was not found here"),
        (["--from", "claude-mem", "README.md"], "cannot be read as a claude-mem database"),
        (["--from", "claude-code", "nowhere"], "no file or folder"),
        (["--from", "other"], "Choose from: claude-code, claude-mem"),
        ([], "Give a file"),
    ],
)
def test_a_wrong_source_is_named(machine, arguments, cause):
    assert cause in machine.refused("import", *arguments)


def test_init_previews_and_imports_only_on_a_typed_yes(machine):
    auto_memory(machine, machine.project, MEMORY="- Logs are in UTC")
    said = machine.somtum("init", "-y").stdout
    assert "Logs are in UTC" in said and "somtum import --from claude-code" in said and not titles(machine)
    with Terminal(machine, SOMTUM, "init") as terminal:
        terminal.wait_for("Setthisup")
        terminal.type("y\n")
        terminal.wait_for("Importthese")
        terminal.type("y\n")
        terminal.wait_for("Imported1note")
    assert titles(machine) == ["Logs are in UTC"] and "Logs are" not in machine.somtum("init", "-y").stdout


def test_auto_memory_that_settings_have_moved_is_found(machine):
    trusted, cloned = machine.repository("trusted"), machine.repository("cloned")
    for root in (trusted, cloned, machine.home):
        (folder := machine.home / f"notes of {root.name}").mkdir()
        (folder / "MEMORY.md").write_text(f"- A note of {root.name}\n")
        (root / ".claude").mkdir()
        (root / ".claude/settings.json").write_text(json.dumps({"autoMemoryDirectory": f"~/{folder.name}"}))
    started = {str(root): {"hasTrustDialogAccepted": root != cloned} for root in (trusted, cloned, machine.home)}
    (machine.home / ".claude.json").write_text(json.dumps({"projects": started}))
    [shared] = machine.json("import", "--from", "claude-code")["left_out"]
    assert (titles(machine, trusted), titles(machine, cloned), titles(machine)) == (["A note of trusted"], [], [])
    machine.somtum("import", "--from", "claude-code", "--here", shared["project"])
    assert titles(machine) == ["A note of home"]
