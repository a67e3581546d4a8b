"""Which clones are one project, as their remotes and folders change."""

import shutil
import time

import pytest

from rig.machine import InProcess
from rig.sessions import Session
from somtum import config


@pytest.mark.parametrize("seen_between", [True, False])
def test_two_copies_of_a_starter_part_when_their_remotes_do(machine, clone, seen_between):
    a, b = clone("a"), clone("b")
    a.remember("Early in A")
    b.remember("Early in B")
    a.cli("config", "set", "privacy.agents", "claude-code")
    a.point_at("first/shop", seen=seen_between)
    b.point_at("second/shop")
    a.remember("Later in A")
    assert (a.titles(), b.titles()) == ({"Early in A", "Later in A"}, {"Early in B"})
    assert a.project.settings.privacy.agents == b.project.settings.privacy.agents == ("claude-code",)
    assert "project join" in InProcess(machine).hook("UserPromptSubmit", prompt="hi", cwd=b.path)["systemMessage"]
    b.cli("reset", "-y")
    assert a.titles() == clone("again", "first/shop").titles() == {"Early in A", "Later in A"}
    assert clone("third").project.id not in (a.project.id, b.project.id)


@pytest.mark.parametrize("seen_between", [True, False])
def test_a_later_copy_of_a_starter_inherits_nothing(clone, seen_between):
    a = clone("a")
    a.remember("About A")
    a.point_at("first/shop", seen=seen_between)
    assert (clone("b").titles(), a.titles()) == (set(), {"About A"})


def test_a_copy_of_a_starter_that_drops_its_remote_is_its_own(machine, clone):
    a, b = clone("a"), clone("b")
    b.remember("About B")
    machine.git("remote", "remove", "origin", cwd=a.path)
    assert (a.titles(), b.titles()) == (set(), {"About B"})


def test_a_copy_that_was_moved_away_meanwhile_parts_too(clone, folder):
    a, b = clone("a"), clone("b")
    b.remember("About B")
    b.path.rename((moved := folder("moved")).path)
    a.point_at("first/shop").remember("About A")
    assert (moved.titles(), a.titles()) == ({"About B"}, {"About A"})


@pytest.mark.parametrize("corrected", ["second/shop", "second/renamed"])
def test_a_mistyped_remote_joins_nothing(clone, corrected):
    a, b = clone("a", "first/shop"), clone("b", "second/shop")
    a.remember("About A")
    b.remember("About B")
    for remote in ("first/shop", corrected):
        b.point_at(remote)
        assert (a.titles(), b.titles()) == ({"About A"}, {"About B"})
    assert clone("c", "first/shop").titles() == {"About A"} and clone("d", corrected).titles() == {"About B"}


def test_a_mistyped_first_remote_joins_no_unrelated_repository(machine, clone, folder):
    clone("a", "first/shop").remember("About A")
    machine.repository("b")
    (b := folder("b")).remember("About B")
    machine.git("remote", "add", "origin", "git@git.invalid:first/shop.git", cwd=b.path)
    assert b.titles() == {"About B"}


def test_a_clone_first_seen_with_a_mistyped_remote_takes_its_own_back(clone):
    a, b = clone("a", "first/shop"), clone("b", "first/shop")
    old = a.remember("Deploy by hand")
    b.remember("Deploy with the script", replaces=old)
    for each in (a, b):
        each.remember("Use pnpm")
    b.point_at("second/shop")
    assert (a.titles(), b.titles()) == ({"Deploy by hand", "Use pnpm"}, {"Deploy with the script", "Use pnpm"})


@pytest.mark.parametrize("seen_between", [True, False])
def test_a_renamed_remote_keeps_its_clones_together(clone, seen_between):
    clones = [clone(name) for name in "abc"]
    for each in clones:
        each.remember(f"From {each.path.name}")
    for each in clones:
        each.point_at("acme/renamed", seen=seen_between)
    assert [each.titles() for each in clones] == [{"From a", "From b", "From c"}] * 3
    assert len({each["id"] for each in clones[0].cli("project", "list", "--json") if each["remotes"]}) == 1


def test_a_mistake_in_one_clone_of_two_is_undone_with_it(clone):
    a, b = clone("a"), clone("b")
    a.remember("From A")
    b.remember("From B")
    a.point_at("acme/startre").point_at("acme/statrer").point_at("acme/starter")
    assert a.titles() == b.titles() == {"From A", "From B"}


def test_a_rename_keeps_what_a_deleted_clone_learned(clone):
    (a := clone("a")).remember("From A")
    shutil.rmtree(a.path)
    assert clone("b").point_at("acme/renamed").titles() == {"From A"}


def test_without_git_on_the_path_no_remote_seems_changed(machine, clone):
    a, b = clone("a"), clone("b")
    b.remember("From B")
    (machine.bin / "git").unlink()
    assert [each["title"] for each in machine.json("list", cwd=a.path)] == ["From B"]


@pytest.mark.parametrize("before", ["plain", "empty", "repository", "starter"])
def test_a_new_repository_in_a_reused_folder_inherits_nothing(machine, clone, folder, before):
    work = folder("work")
    if before == "starter":
        clone("work", "first/shop")
    elif before == "repository":
        machine.repository("work")
    else:
        work.path.mkdir()
        machine.git("init", "-q", work.path) if before == "empty" else None
    work.remember("About the first")
    shutil.rmtree(work.path)
    if before == "starter":
        clone("work", "second/shop")
    else:
        machine.git("init", "-q", work.path)
        machine.commit({"other": ""}, cwd=work.path)
    assert work.titles() == set()


def test_a_second_copy_of_a_starter_with_no_remote_inherits_nothing_from_the_folder(machine, folder):
    work, found = folder("work"), []
    for name in ("first", "second"):
        shutil.rmtree(work.path, ignore_errors=True)
        machine.git("clone", "-q", machine.project, work.path)
        machine.git("remote", "remove", "origin", cwd=work.path)
        work.remember(f"About the {name}")
        found.append(work.titles())
    assert found == [{"About the first"}, {"About the second"}]


def test_starting_a_history_again_is_a_new_project_that_stays_switched_off(machine, folder):
    machine.git("init", "-q", (work := folder("work")).path)
    work.remember("About the first")
    machine.commit({"first": ""}, cwd=work.path)
    work.cli("config", "set", "enabled", "false")
    shutil.rmtree(work.path / ".git")
    machine.git("init", "-q", work.path)
    assert work.titles() == set() and not work.project.settings.enabled


def test_a_repository_restored_from_a_copy_keeps_its_memories(machine, folder):
    (work := folder("project")).remember("Use pnpm")
    shutil.copytree(work.path, machine.folder / "copy")
    shutil.rmtree(work.path)
    (machine.folder / "copy").rename(work.path)
    assert work.titles() == {"Use pnpm"}


@pytest.mark.parametrize("seen_before", [True, False])
def test_outside_git_a_subfolder_of_a_switched_off_folder_is_off(machine, folder, seen_before):
    outer, inner = folder("client"), folder("client/notes/2027")
    inner.path.mkdir(parents=True)
    if seen_before:
        inner.remember("A pin", pinned=True)
    outer.cli("config", "set", "enabled", "false")
    Session(machine, cwd=inner.path).user("Always use tabs").end()
    assert InProcess(machine).added("SessionStart", cwd=inner.path) == ""
    assert "Always use tabs" not in inner.titles() and b"use tabs" not in machine.stored_bytes()
    assert inner.cli("config", "get", "enabled", "--json") is False
    inner.cli("config", "set", "enabled", "true")
    assert inner.project.settings.enabled and not outer.project.settings.enabled


def test_a_subfolder_inherits_privacy_and_a_repository_does_not(machine, folder):
    machine.repository("client/notes/code")
    for name, pattern in (("client", "OUTER"), ("client/notes", "INNER")):
        with config.editing(folder(name).project.id) as settings:
            settings["privacy"] = {"redact_patterns": [pattern]} | ({"agents": ["codex"]} if name == "client" else {})
    privacy = folder("client/notes").project.settings.privacy
    assert (privacy.redact_patterns, privacy.agents) == (("OUTER", "INNER"), ("codex",))
    assert folder("client/notes/code").project.settings == config.load()


def test_what_a_subfolder_said_while_its_folder_was_off_stays_out(machine, folder):
    outer, inner = folder("client"), folder("client/notes")
    inner.path.mkdir(parents=True)
    outer.cli("config", "set", "enabled", "false")
    session = Session(machine, cwd=inner.path).user("Always use tabs")
    time.sleep(0.02)
    outer.cli("config", "set", "enabled", "true")
    session.user("Always use pnpm").end()
    assert inner.titles() == {"Always use pnpm"}


def test_reset_spares_a_clone_that_has_left_unseen(clone):
    a, b = clone("a"), clone("b")
    a.remember("About A")
    a.point_at("first/shop", seen=False)
    b.cli("reset", "-y")
    assert a.titles() == {"About A"}


def test_backfill_finds_the_sessions_of_a_joined_repository_that_has_no_remote(machine, folder):
    Session(machine, cwd=machine.repository("other")).user("Always use pnpm")
    folder("other").cli("project", "join", machine.project, "-y")
    folder("project").cli("backfill", "-y")
    assert folder("project").titles() == {"Always use pnpm"}


def test_an_unused_clone_that_gains_a_known_remote_changes_no_setting(machine, clone):
    machine.configure("enabled: false")
    a, b = clone("a", "first/shop"), clone("b")
    a.cli("config", "set", "enabled", "true")
    assert b.point_at("first/shop").project.id == a.project.id and a.project.settings.enabled
