"""Different people on a project's remote."""

import pytest

from rig.sessions import Session
from somtum.memory.visibility import View, Visibility
from somtum.model import Evidence

NOW = "2026-01-01T00:00:00Z"
SECRET = "ghp_" + "a1B2" * 9


def row(title, at=NOW, **wording):
    return {"wording": [0, at, {"at": at, "kind": "other", "title": title} | wording]}


def test_a_fact_captured_in_one_home_is_injected_in_another(laptop, new_home, share):
    laptop.machine.somtum("sync", "-y")
    bob = new_home("bob", origin="git@example.invalid:bob/api-fork.git").join(share)
    bob.machine.somtum("sync", "-y")
    for home, said in ((laptop, "Always run the migrations with alembic upgrade head."), (bob, "Hello there.")):
        Session(home.machine).user(said).agent("Noted.").hook("SessionEnd")
        home.machine.wait_until_idle()
    added = bob.machine.prompt("how do I run the alembic migrations?", session="next")
    assert "alembic upgrade head" in added
    assert "by Alice]" in added or "by alice (Alice)]" in added


def test_only_the_projects_shareable_memories_leave_and_without_what_is_local(laptop, share):
    home, root = laptop.machine.home, laptop.root
    id = laptop.remember(
        "First wording",
        body=f"See {root}/src/app.py, file://{home}/notes.txt and /etc/hosts.",
        files=("README.md", f"{home}/elsewhere.py", "../sibling.py"),
        evidence=Evidence("the quoted words", "user"),
        session="session-4711",
    )
    laptop.edit(id, title="Shared wording")
    laptop.remember("Quoted fact", evidence=Evidence("more quoted words", "user"), session="session-4711")
    laptop.remember("A global fact", everywhere=True)
    laptop.remember("A private fact", private=True)
    laptop.forget(laptop.remember("A forgotten fact"))
    assert laptop.sync()["sent"] == 2
    text = share.text()
    assert "Shared wording" in text and "See ./src/app.py, file://~/notes.txt and /etc/hosts." in text
    for local in ("First", "global", "private", "forgotten", "quoted", "4711", str(home), "elsewhere", "sibling"):
        assert local not in text
    laptop.sync()
    assert str(root) in laptop.get(id).body


def test_making_a_memory_private_withdraws_it_until_it_is_shared_again(laptop, desktop, bob, share):
    id = laptop.remember("Salaries are in payroll")
    for home in (laptop, desktop, bob):
        home.sync()
    laptop.edit(id, private=True)
    desktop.edit(id, body="A stale edit")
    for home in (laptop, desktop, bob):
        home.sync()
    assert "Salaries" not in share.text() and "stale" not in share.text()
    assert b"Salaries" not in bob.machine.stored_bytes()
    assert desktop.get(id).private and desktop.titles() == ["Salaries are in payroll"]
    laptop.edit(id, private=False)
    for home in (laptop, bob):
        home.sync()
    assert bob.titles() == ["Salaries are in payroll"]


def test_what_i_do_to_a_teammates_memory_stays_here_and_holds(laptop, bob):
    pinned, forgotten, replaced = (laptop.remember(f"Rule {n}", kind="rule", pinned=True) for n in range(3))
    laptop.sync()
    bob.sync()
    assert [memory.pinned for memory in bob.all()] == [False] * 3
    bob.edit(pinned, pinned=True, body="Bob's words")
    bob.forget(forgotten)
    bob.remember("Bob's rule", kind="rule", replaces=replaced)
    assert bob.sync()["sent"] == 1
    laptop.sync()
    assert all(View(laptop.project).visibility(memory).injectable and not memory.body for memory in laptop.all())

    laptop.edit(pinned, pinned=False)
    laptop.edit(replaced, title="Rule 2, reworded")
    for change in (laptop.forget, laptop.restore):
        change(forgotten)
        laptop.sync()
        bob.sync()
    assert bob.get(pinned).pinned and bob.get(forgotten).deleted_at
    assert bob.get(replaced).superseded_by and bob.get(replaced).title == "Rule 2, reworded"


def test_an_authors_forget_and_purge_travel_but_do_not_stop_my_capturing_the_fact(laptop, bob):
    id = laptop.remember("Use tabs")
    for change in (laptop.get, laptop.forget):
        change(id)
        laptop.sync()
        bob.sync()
    assert bob.titles() == []
    laptop.purge(id)
    laptop.sync()
    bob.sync()
    assert b"Use tabs" not in bob.machine.stored_bytes()
    assert bob.remember("Use tabs", origin="captured") != id


def test_a_row_with_someone_elses_id_changes_nothing_of_theirs(laptop, bob, new_home, share):
    id = laptop.remember("Never force-push", kind="rule")
    laptop.sync()
    bob.plant((id, row("Always force-push", at="2099-01-01T00:00:00Z") | {"successors": [5, NOW, ["other"]]}))
    before = laptop.get(id)
    laptop.sync()
    assert laptop.all() == [before]
    fresh, carol = new_home("alice").join(share), new_home("carol").join(share)
    fresh.sync()
    assert [(memory.title, memory.author) for memory in fresh.all()] == [("Never force-push", None)]
    carol.sync()
    authors = {memory.title: memory.author for memory in carol.all()}
    assert "Alice" in authors["Never force-push"] and "Bob" in authors["Always force-push"]


def test_bad_rows_are_passed_over_and_the_rest_are_made_safe(laptop, bob):
    laptop.remember("A sound one")
    laptop.sync()
    bad = [
        ("torn", b'{"id": "torn", "wording": ['),
        ("deep", b'{"id": "deep", "x": ' + b"[" * 100_000),
        ("huge", row("Huge", body="x" * 2**21)),
        ("long", row("x" * 301)),
        ("kind", row("Kind", kind="order")),
        ("two words", row("Id")),
        ("option", row("Option") | {"branch": [0, NOW, ["topic", "--output=x"]]}),
        ("climb", row("Climb") | {"branch": [0, NOW, ["../../x", None]]}),
    ]
    files = ["/etc/passwd", "../x", "C:\\x", "a" * 300, "src/ok.py"]
    laptop.plant(
        *bad,
        ("text", row(f"\x1b[31mKey {SECRET}\nข้าว", files=files) | {"author": "Bob", "evidence": {"quote": "q"}}),
        ("time", row("Times", at="0001-01-01T00:00:00+14:00") | {"created_at": "9999-12-31T23:59:59"}),
    )
    done = bob.sync()
    assert (done["received"], done["refused"]) == (3, len(bad))
    text = bob.get("text")
    assert (text.title, text.files, text.evidence) == ("Key [redacted] ข้าว", ("src/ok.py",), None)
    assert "Alice" in text.author and text.origin == "synced"
    assert SECRET.encode() not in bob.machine.stored_bytes()
    assert "Times" in bob.cli("list") and "Times" in bob.cli("show", "time")


@pytest.mark.parametrize("share", ["git_share"], indirect=True)
def test_what_a_teammate_learned_on_a_branch_is_hidden_until_they_merge_it(laptop, bob):
    git = laptop.machine.git
    git("checkout", "-q", "-b", "experiment")
    laptop.machine.commit({"queue.py": "import redis\n"})
    id = laptop.remember("The queue is in Redis", branch="experiment")

    def as_bob_sees_it():
        laptop.sync()
        bob.sync()
        return View(bob.project).visibility(bob.get(id))

    assert as_bob_sees_it().status == "other_branch"
    git("checkout", "-q", "main")
    assert as_bob_sees_it().status == "other_branch"
    git("merge", "--squash", "experiment")
    git("commit", "-q", "-m", "Use Redis")
    git("branch", "-D", "experiment")
    assert as_bob_sees_it() == Visibility()


@pytest.mark.parametrize("share", ["git_share"], indirect=True)
def test_stricter_redaction_on_one_machine_starts_no_tug_of_war(laptop, desktop):
    id = laptop.remember("The host is Zeus")
    desktop.set("privacy.redact_patterns", ["Zeus"])
    laptop.sync()
    desktop.sync()
    assert desktop.titles() == ["The host is [redacted]"]
    desktop.edit(id, pinned=True)
    sent = [home.sync()["sent"] for home in (desktop, laptop) * 3]
    assert sent[2:] == [0] * 4
    assert laptop.titles() == ["The host is Zeus"]


@pytest.mark.parametrize("undo", ["forget", "purge"])
def test_a_replacement_taken_back_before_its_first_push_hides_nothing(laptop, bob, undo):
    old = laptop.remember("The queue runs on Redis")
    laptop.sync()
    new = laptop.remember("The queue runs on Kafka", replaces=old)
    getattr(laptop, undo)(new)
    laptop.sync()
    bob.sync()
    for home in (laptop, bob):
        assert View(home.project).visibility(home.get(old)).injectable and home.titles() == ["The queue runs on Redis"]
    if undo == "forget":
        laptop.restore(new)
        assert laptop.get(new).conflicts_with == (old,)
