import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from rig.machine import InProcess
from rig.sessions import Session, use_server
from somtum import config
from somtum.kit import files
from somtum.model import SomtumError
from somtum.store import database, memories, project_rows

RELEASED = Path(__file__).parents[1] / "store/released/0.1.0"
RELEASED_ID = "71eeced87a91f8da4d15ce59"


@pytest.fixture
def a(clone):
    return clone("a", "acme/a")


@pytest.fixture
def b(clone):
    return clone("b", "acme/b")


def tables_with(project):
    tables = [*project_rows._tables(), "memory"]
    return {name for name in tables if database.rows(f"SELECT 1 FROM {name} WHERE project = ?", project)}


def copy_to(target, source):
    (file := source.machine.folder / "export.json").write_text(json.dumps(source.cli("export", "--json")))
    target.cli("import", file)


@pytest.mark.parametrize("edited_in", ["a", "b", "ab"])
def test_a_join_drops_no_edit(a, b, edited_in):
    id = a.remember("Deploy on Monday")
    copy_to(b, a)
    for name in edited_in:
        {"a": a, "b": b}[name].cli("edit", id, "--title", f"Deploy as {name} says")
    a.cli("project", "join", b.path, "-y")
    assert a.titles() == b.titles() == {f"Deploy as {name} says" for name in edited_in}
    assert len(a.cli("search", "deploy", "--json")) == len(edited_in)


@pytest.mark.parametrize("marked_in", [0, 1])
def test_a_join_brings_back_nothing_that_was_taken_back(machine, a, b, marked_in):
    ids = [a.remember(title) for title in ("Quince is private", "Medlar is forgotten", "Sorb is purged")]
    copy_to(b, a)
    place = (a, b)[marked_in]
    place.cli("forget", ids[2])
    place.cli("purge", "--older-than", "0d", "-y")
    place.cli("forget", ids[1])
    place.cli("edit", ids[0], "--private")
    a.cli("project", "join", b.path, "-y")
    assert [(each["title"], each["private"]) for each in b.cli("list", "--json")] == [("Quince is private", True)]
    assert b"Sorb is" not in machine.stored_bytes()


def test_a_join_leaves_nothing_that_reset_misses(machine, server, a, b):
    use_server(machine, server, more="budget: {daily_tokens: 0}\nlarge_outputs: {enabled: true}")
    a.remember("Quince is in both")
    copy_to(b, a)
    for place in (a, b):
        Session(machine, "one", cwd=place.path).user(f"Quince was said in {place.path.name}").pad().end()
        output = {
            "tool_name": "Bash",
            "tool_input": {"command": "make"},
            "tool_response": {"stdout": "Quince\n" * 3000},
        }
        InProcess(machine).hook("PostToolUse", cwd=place.path, session=place.path.name, **output)
    old = a.project.id
    a.cli("config", "set", "injection.k", "2")
    a.cli("project", "join", b.path, "-y")
    assert tables_with(old) == set() and old not in config.projects()
    assert database.rows("SELECT count(*) FROM turn WHERE data LIKE '%Quince%'") == [(2,)]
    assert list((machine.somtum_home / "outputs" / old[:8]).iterdir())
    b.cli("reset", "-y")
    assert b"Quince" not in machine.stored_bytes()


@pytest.mark.parametrize("strict", [0, 1])
def test_a_join_keeps_the_strictest_settings(machine, a, b, strict):
    machine.configure("extraction: {enabled: false}")
    written = [
        {"enabled": False, "privacy": {"agents": ["codex", "gptme"], "redact_patterns": ["ONE"]}},
        {"enabled": True, "privacy": {"agents": ["codex", "claude-code"], "redact_patterns": ["TWO"]}}
        | {"extraction": {"enabled": True, "backend": "openai"}, "injection": {"k": 7}},
    ]
    for place, own in zip((a, b), written[:: 1 - 2 * strict], strict=True):
        with config.editing(place.project.id) as settings:
            settings.update(own)
    assert "privacy.agents" in a.cli("project", "join", b.path, "-y")
    now = a.project.settings
    assert (now.enabled, now.extraction.enabled, now.privacy.agents) == (False, False, ("codex",))
    assert (set(now.privacy.redact_patterns), now.extraction.backend, now.injection.k) == ({"ONE", "TWO"}, "local", 7)


def test_a_join_asks_and_then_outlasts_the_remotes(machine, clone, a, b):
    a.remember("From A")
    assert "add -y" in machine.refused("project", "join", b.path, cwd=a.path)
    a.cli("project", "join", b.path, "--dry-run")
    assert b.titles() == set()
    a.cli("project", "join", b.path, "-y")
    assert b.point_at("acme/renamed").titles() == clone("c", "acme/a").titles() == {"From A"}


def test_a_project_whose_folder_is_gone_is_joined_by_its_id(a, b):
    a.remember("From A")
    id = a.project.id
    shutil.rmtree(a.path)
    assert "(gone)" in b.cli("project", "list")
    b.cli("project", "join", id[:8], "-y")
    assert b.titles() == {"From A"}


def test_a_split_takes_a_clones_memories_and_sessions_and_lasts(machine, server, clone, folder):
    a, b = clone("a"), clone("b")
    machine.git("worktree", "add", "-q", (tree := folder("tree")).path, cwd=a.path)
    Session(machine, cwd=tree.path).user("Always use pnpm").end()
    use_server(machine, server, more="budget: {daily_tokens: 0}")
    Session(machine, cwd=tree.path).user("Quince is waiting").pad().end()
    machine.git("worktree", "remove", "--force", tree.path, cwd=a.path)
    b.remember("From B")
    a.cli("config", "set", "enabled", "false")
    assert a.cli("project", "split", "--dry-run", "--json")["taken"] == 1 and a.project.id == b.project.id
    a.cli("project", "split", "-y")
    machine.git("worktree", "add", "-q", (later := folder("later")).path, cwd=a.path)
    assert (later.titles(), b.titles()) == ({"Always use pnpm"}, {"From B"})
    assert not a.project.settings.enabled and not b.project.settings.enabled
    assert a.cli("search", "pnpm", "--json") and not b.cli("search", "pnpm", "--json")
    assert a.point_at("acme/renamed").project.id != b.point_at("acme/renamed").project.id
    with pytest.raises(SomtumError, match="of its own already"):
        a.cli("project", "split", "-y")
    a.cli("reset", "-y")
    assert b"Quince" not in machine.stored_bytes() and b"pnpm" not in machine.stored_bytes()
    assert b.titles() == {"From B"}


def test_memories_of_unknown_origin_wait_in_both_until_a_join(machine, clone):
    a, b = clone("a"), clone("b")
    Session(machine, cwd=a.path).user("Always use pnpm").end()
    b.remember("Typed somewhere", pinned=True)
    memories.save(replace(each, clone=None) for each in memories.listed(a.project.id))
    assert a.cli("project", "split", "-y", "--json") == {"project": a.project.id, "taken": 1, "held": 1}
    assert (a.titles(), b.titles()) == ({"Always use pnpm"}, set())
    for place in (a, b):
        assert [each.title for each in memories.listed(place.project.id) if each.held] == ["Typed somewhere"]
        assert "Typed" not in InProcess(machine).added("SessionStart", cwd=place.path)
    a.cli("project", "join", b.path, "-y")
    assert b.titles() == {"Always use pnpm", "Typed somewhere"}


def released_store(machine, *statements):
    database.db.close()
    shutil.rmtree(machine.somtum_home)
    shutil.copytree(RELEASED, machine.somtum_home)
    with closing(sqlite3.connect(machine.somtum_home / "somtum.db")) as db, db:
        for sql, *parameters in statements:
            db.execute(sql, parameters)


def released_aliases(path, *remotes):
    names = [f"path:{path}", f"tree:{path}", f"clone:{files.stamp(path / '.git/description')}"]
    names += [f"remote:git.invalid/{remote}" for remote in remotes]
    return [("INSERT INTO alias VALUES (?, ?, NULL)", name, RELEASED_ID) for name in names]


def listed(machine, place, *options):
    return {each["title"] for each in machine.json("list", *options, cwd=place.path)}


def test_clones_that_the_release_joined_are_pointed_out_and_can_be_split(machine, clone, a, b):
    aliases = [*released_aliases(a.path, "acme/starter", "acme/a"), *released_aliases(b.path, "acme/b")]
    released_store(machine, *aliases)
    before = listed(machine, a)
    assert before and "project split" in machine.hook("UserPromptSubmit", prompt="hi", cwd=b.path)["systemMessage"]
    assert machine.json("project", "list", cwd=clone("c", seen=False).path)[0]["memories"] == 0
    assert machine.json("project", "split", "-y", cwd=a.path)["held"] > 0
    assert listed(machine, a) == listed(machine, b) < before <= listed(machine, a, "--all")
    assert machine.json("project", "list", cwd=a.path)[0]["remotes"] == ["git.invalid/acme/a"]


def test_the_only_clone_of_a_released_project_keeps_all_of_it(machine, clone, a):
    released_store(machine, ("DELETE FROM alias",), *released_aliases(a.path, "acme/a"))
    before, other = listed(machine, a), clone("other", "acme/a", seen=False)
    assert listed(machine, other) == before
    assert listed(machine, a.point_at("acme/elsewhere", seen=False)) == before > listed(machine, other)


@pytest.mark.parametrize("reset_since", [False, True])
def test_what_a_released_join_left_behind_is_recovered(machine, a, reset_since):
    columns = "id, kind, session, created_at, pinned, confirmed, superseded, deleted, version"
    stray = (
        f"INSERT INTO memory (project, {columns}, data) SELECT ?, {columns}, json_set(data, '$.title', 'Quince edit') "
        "FROM memory WHERE project = ? AND NOT (deleted OR superseded) LIMIT 1"
    )
    reset = [("DELETE FROM memory WHERE project = ?", RELEASED_ID)] * reset_since
    released_store(machine, *released_aliases(a.path, "acme/a"), (stray, "f" * 24, RELEASED_ID), *reset)
    machine.somtum("config", "set", "extraction.enabled", "false", cwd=a.path)
    machine.somtum("capture", cwd=a.path, check=False)
    assert ("Quince edit" in listed(machine, a, "--all")) != reset_since
    machine.somtum("reset", "-y", cwd=a.path)
    assert b"Quince" not in machine.stored_bytes()


def test_a_split_knows_what_to_do_with_every_table(project):
    """A table that is missing here needs a column that names its origin, or a place in one of the lists."""
    origins = {"clone", "root", "directory", "memory"}
    others = {"clone", "moved_memory", "sync_link", "sync_record", *project_rows._CACHES, *project_rows._PROHIBITIONS}
    tables = project_rows._tables().items()
    assert {name for name, has in tables if not origins & has.keys() and has.get("session") != "TEXT"} == others


@pytest.mark.parametrize("action", ["split", "join"])
@pytest.mark.parametrize("withheld_by", ["off", "reset"])
def test_what_was_withheld_stays_so(machine, clone, action, withheld_by):
    a, b = clone("a"), clone("b", "acme/starter" if action == "split" else "acme/b")
    b.cli("reset", "-y")
    time.sleep(0.01)
    if withheld_by == "off":
        a.cli("config", "set", "enabled", "false")
    session = Session(machine, cwd=a.path).user("Always use quinces")
    time.sleep(0.02)
    a.cli(*(["config", "set", "enabled", "true"] if withheld_by == "off" else ["reset", "-y"]))
    a.cli("project", action, *[b.path] * (action == "join"), "-y")
    session.user("Always use pnpm").end()
    assert a.titles() == {"Always use pnpm"}
