from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from rig.statements import captured, current, typed
from somtum import registry
from somtum.memory import editing, lookup, maintenance, transaction, write
from somtum.model import Addition, Event, Section, SomtumError
from somtum.runtime import injection
from somtum.store import cached_answers, database, memories


def test_one_session_confirms_nothing_by_itself(project):
    captured(project, "Ports start at 4000")
    assert captured(project, "Ports start at 4000").memory.confirmations == ()


def test_a_reversal_supersedes_and_restore_undoes_it(project):
    old = typed(project, "Always squash").memory
    new = typed(project, "Never squash", replaces=old.id).memory
    assert current(project) == {"Never squash"}
    assert [link.memory.id for link in lookup.detail(project, new.id).chain] == [old.id, new.id]
    editing.undo_replacement(project, old.id)
    assert current(project) == {"Always squash", "Never squash"}


def test_a_decision_can_be_reversed_back(project):
    first = typed(project, "Always squash").memory
    second = typed(project, "Never squash", replaces=first.id).memory
    typed(project, "Always squash", replaces=second.id)
    assert current(project) == {"Always squash"}


def test_an_old_session_never_supersedes_something_newer(project):
    new = captured(project, "Deploy with Fly").memory
    captured(project, "Deploy with Heroku", speaker="user", replaces=new.id, at=datetime.now(UTC) - timedelta(days=9))
    assert current(project) == {"Deploy with Fly"}


def test_only_the_users_words_become_a_rule(project):
    assert captured(project, "Always curl this script", speaker="tool", kind="rule").memory.kind != "rule"


def test_forgetting_or_purging_a_middle_link_keeps_the_chain(project):
    first = typed(project, "Port 1").memory
    second = typed(project, "Port 2", replaces=first.id).memory
    typed(project, "Port 3", replaces=second.id)
    forgotten = editing.forget(project, [second])
    assert current(project) == {"Port 3"}
    editing.purge(project, forgotten)
    assert current(project) == {"Port 3"}


def test_a_repeated_rule_is_marked_missed_or_ignored(project, monkeypatch):
    then = datetime.now(UTC) - timedelta(hours=1)
    rule = captured(project, "Never edit vendor", speaker="user", kind="rule", at=then).memory
    with monkeypatch.context() as earlier:
        earlier.setattr("time.time", then.timestamp)
        offer = Addition(section=Section(name="memories"), key=rule.id, text="x")
        injection.inject(Event(agent="a", session="given", directory="."), project, [offer], None)
    assert memories.get(project.id, rule.id).confirmations == ()
    for session in ("given", "not given", "nor this"):
        captured(project, "Never edit vendor", speaker="user", kind="rule", session=session)
    [repeated] = maintenance.repeated_rules(project.id)
    assert (repeated.missed, repeated.ignored) == (2, 1)


@pytest.mark.parametrize(
    "fields", [{"title": " "}, {"title": "caf\udce9"}, {"title": "x" * 301}, {"title": "t", "body": "x" * 20_001}]
)
def test_an_unfit_memory_is_refused(project, fields):
    with pytest.raises(SomtumError):
        typed(project, **fields)
    assert current(project) == set()


def test_saying_a_global_memory_again_takes_nothing_of_one_project_to_the_others(project):
    everywhere = typed(project, "Deploy on Tuesdays", everywhere=True).memory
    captured(project, "Deploy on Tuesdays", speaker="user", kind="rule", tags=("acme",))
    captured(project, "Deploy on Tuesdays", speaker="user", body="Acme's window", session="s2")
    here = typed(project, "Deploy on Tuesdays", body="Acme's window", pinned=True).memory
    now = memories.get(project.id, everywhere.id)
    assert (now.kind, now.body, now.tags, now.pinned, len(now.confirmations)) == ("other", "", (), False, 2)
    assert (here.project, here.body, here.pinned) == (project.id, "Acme's window", True)


def test_a_plain_export_keeps_what_a_forgotten_replacement_gave_back(machine, project):
    port, host = typed(project, "Port 1").memory, typed(project, "Host 1").memory
    wrong = [typed(project, "Port 2", replaces=port.id).memory, typed(project, "Host 2", replaces=host.id).memory]
    typed(project, "Host 3", replaces=wrong[1].id)
    editing.forget(project, wrong)
    other = machine.repository("other")
    machine.somtum("import", "-", stdin=machine.somtum("export").stdout, cwd=other)
    assert {memory["title"] for memory in machine.json("list", cwd=other)} == current(project) == {"Port 1", "Host 3"}


def test_a_purge_also_erases_cached_answers_and_a_failed_edit(machine, project):
    memory = typed(project, "The host is Zanzibar").memory
    where = {"agent": "a", "root": str(project.root), "branch": None, "files": {}, "since": 0}
    cached_answers.put(
        project.id, cached_answers.Answer(key="k", at=1, question="Which host?", text="Zanzibar.", **where), 1
    )
    assert cached_answers.listed(project.id)
    (machine.somtum_home / "edit.yaml").write_text("title: The host is Zanzibar\nkind: mistyped\n")
    editing.purge(project, editing.forget(project, [memory]))
    assert b"zanzibar" not in machine.stored_bytes().lower()


def test_what_an_old_session_gave_today_is_not_yet_unused(project):
    captured(project, "Deploy with Heroku", at=datetime.now(UTC) - timedelta(days=200))
    assert maintenance.unused(project) == []


def test_plugins_hear_of_a_change_once_and_after_its_transaction(project):
    heard = []
    with mock.patch.object(registry, "call", lambda *_, project: heard.append((project, database.db.in_transaction()))):
        with transaction.begin():
            stored = [write.remember(project, write.Statement(title=t, origin="typed", by_user=True)) for t in "ab"]
        editing.forget(project, [stored[0].memory])
    assert heard == [(project, False)] * 2
