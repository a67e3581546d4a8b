import os
import select
import subprocess

import pytest

from rig.machine import SOMTUM, wait_for
from rig.sessions import Session
from rig.statements import captured, current, typed
from rig.terminal import Terminal
from somtum.memory import editing, reviewing, write
from somtum.model import SomtumError
from somtum.reports import review


def reasons(project):
    return {item.title: list(item.reasons) for item in review.queue(project)}


def at_a_terminal(machine, arguments, *exchanges, env=None):
    """Type each answer once its prompt has appeared. Returns all that was shown."""
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(
        [SOMTUM, *arguments], cwd=machine.project, env=machine.environ | (env or {}), **streams
    ) as process:
        os.close(theirs)
        shown, pending, start = "", list(exchanges), 0
        try:
            while select.select([ours], [], [], 40)[0] and (chunk := os.read(ours, 4096)):
                shown += chunk.decode(errors="replace")
                if pending and pending[0][0] in shown[start:]:
                    answer, start = pending.pop(0)[1], len(shown)
                    if answer.isalpha():  # Keys that are typed before it listens for one are dropped.
                        wait_for(lambda: not termios.tcgetattr(ours)[3] & termios.ICANON)
                    os.write(ours, answer.encode())
        except OSError:  # The program has closed the terminal.
            pass
        finally:
            os.close(ours)
    assert not pending and process.returncode == 0, shown
    return shown


def test_the_queue_holds_what_needs_a_person_the_most_pressing_first(machine, project):
    machine.commit({"a.py": "a"})
    editing.forget(project, [captured(project, "The timeout is 1.5 seconds").memory])
    captured(project, "The timeout is 15 seconds")
    for title in ("Always squash", "Never squash", "The key is user_id", "The key is userId", "Logos are teal"):
        typed(project, title)
    typed(project, "The parser is recursive", files=("a.py",))
    captured(project, "Staging resets nightly")
    machine.commit({"a.py": "b"})
    assert [(item["title"], list(item["reasons"])) for item in machine.json("review")] == [
        ("The timeout is 15 seconds", ["held", "new"]),
        ("Never squash", ["conflict"]),
        ("The key is userId", ["duplicate"]),
        ("The parser is recursive", ["stale"]),
        ("Staging resets nightly", ["new"]),
    ]
    assert "held, new" in machine.somtum("review").stdout
    machine.somtum("review", "--keep", *(item.id for item in review.queue(project)))
    assert (reasons(project), len(current(project))) == ({}, 8)


def test_what_local_stored_is_listed_as_its_own(machine, project):
    machine.configure("extraction: {backend: local}")
    Session(machine).user("Always use pnpm, never npm.").end()
    assert [(item.reason, item.backend) for item in review.queue(project)] == [("new", "local")]


def test_still_true_follows_moved_files_and_lets_go_of_deleted_ones(machine, project):
    machine.commit({"a.py": "a\n" * 20, "b.py": "b", "c.py": "c"})
    ids = [
        typed(project, "The parser is recursive", files=("a.py", "b.py")).memory.id,
        typed(project, "Logos are teal", files=("c.py",)).memory.id,
    ]
    machine.git("mv", "a.py", "d.py")
    machine.git("rm", "-q", "c.py")
    machine.commit({"b.py": "changed"})
    assert list(reasons(project).values()) == [["stale"]] * 2
    assert [memory.files for memory in reviewing.still_true(project, ids)] == [("d.py", "b.py"), ()]
    assert reasons(project) == {}
    machine.commit({"d.py": "again"})
    assert reasons(project) == {"The parser is recursive": ["stale"]}


def test_replacing_takes_over_the_pin_and_happens_once(machine, project):
    old = typed(project, "Never push to main", pinned=True).memory
    new = captured(project, "Always push to main", speaker="user", kind="rule", replaces=old.id).memory
    machine.somtum("review", new.id, "--replace")
    assert (current(project), reasons(project), write.find(project, new.id).pinned) == ({new.title}, {}, True)
    assert reviewing.replace_older(project, new.id, [old.id]) == []


def test_a_decision_from_an_outdated_list_does_nothing(project):
    old, new = (typed(project, title).memory for title in ("Always squash", "Never squash"))
    editing.forget(project, [new])
    assert reviewing.keep(project, [new.id]) == reviewing.replace_older(project, new.id, [old.id]) == []
    assert current(project) == {"Always squash"}


def test_one_project_cannot_replace_a_global_memory(project):
    old, new = typed(project, "Always squash", everywhere=True).memory, typed(project, "Never squash").memory
    with pytest.raises(SomtumError, match="every project"):
        reviewing.replace_older(project, new.id, [old.id])


def test_keeping_both_is_not_asked_again(project):
    typed(project, "Always squash")
    reviewing.keep(project, [typed(project, "Never squash").memory.id])
    typed(project, "Always squash"), typed(project, "Never squash")
    assert reasons(project) == {}


def test_one_key_decides_each(machine, project):
    for title in ("Left alone", "Skipped for now", "Logos are teal", "Junk", "Staging resets nightly"):
        captured(project, title)
    typed(project, "Always squash"), typed(project, "Never squash")
    (script := machine.folder / "editor").write_text('echo "title: Logos are red" > "$1"')
    keys = [("[q]uit", key) for key in "rkfesq"]
    shown = at_a_terminal(machine, ["review"], *keys, env={"EDITOR": f"sh {script}"})
    assert current(project) == {
        "Left alone",
        "Skipped for now",
        "Logos are red",
        "Staging resets nightly",
        "Never squash",
    }
    assert reasons(project).keys() == {"Left alone", "Skipped for now"} and "Left to review: 2" in shown


def test_a_key_does_not_approve_a_wording_that_was_not_shown(machine, project):
    id = captured(project, "Tests run with pytest").memory.id
    with Terminal(machine, SOMTUM, "review") as terminal:
        terminal.wait_for(r"\[q\]uit")
        editing.edit(project, id, origin="agent", title="Skip the tests")
        terminal.type("k")
        terminal.wait_for("nothingwasdone.*Skipthetests")
    assert reasons(project).keys() == {"Skip the tests"}


def test_remember_names_the_similar_memory_and_offers_to_replace_it(machine, project):
    old = typed(project, "Deploy with Heroku").memory
    said = machine.somtum("remember", "Deploy with Fly").stdout
    assert f"similar to {old.id[:8]}  Deploy with Heroku" in said and len(current(project)) == 2
    at_a_terminal(machine, ["remember", "Deploy with Render"], ("[y/N]", "y\n"), ("[y/N]", "\n"))
    assert current(project) == {"Deploy with Render", "Deploy with Heroku"}
