from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from somtum import registry
from somtum.memory import editing, lookup, maintenance, transaction, write
from somtum.model import Addition, Event, Evidence, Section, SomtumError
from somtum.runtime import injection
from somtum.store import cached_answers, database, memories


def typed(project, title, **fields):
    return write.remember(project, write.Statement(title=title, origin="typed", by_user=True, **fields))


def captured(project, title, *, speaker="agent", quote=None, session="s1", **fields):
    evidence = Evidence(quote or title, speaker)
    statement = write.Statement(
        title=title,
        origin="captured",
        by_user=speaker == "user",
        evidence=evidence,
        agent="a",
        session=session,
        **fields,
    )
    return write.remember(project, statement)


def current(project):
    return {each.memory.title for each in lookup.listing(project)}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Always run the tests before committing", "always run tests before commit!"),
        ("Don't mock the database", "DONT MOCK THE DATABASE"),
        ("Don't mock the database", "Don’t mock databases."),
        ("The worker retries failed jobs", "The workers retried failing job"),
        ("部署使用蓝绿方案", "部署使用蓝绿方案。"),
    ],
)
def test_the_same_fact_is_confirmed(project, first, second):
    original = captured(project, first).memory
    again = captured(project, second, session="s2")
    assert (again.outcome, again.memory.id, len(again.memory.confirmations)) == ("confirmed", original.id, 1)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use Redis for the cache", "Use Redis for the queue"),
        ("Always squash", "Never squash"),
        ("Use pnpm, not npm", "Use npm, not pnpm"),
        ("The timeout is 1.5 s", "The timeout is 15 s"),
        ("Write it in C", "Write it in C++"),
        ("Call it over http", "Call it over https"),
        ("Needs node >= 20", "Needs node <= 20"),
        ("Run it with -v", "Run it with -V"),
        ("ข้าว", "ข่าว"),
    ],
)
def test_different_facts_both_stay(project, first, second):
    typed(project, first), typed(project, second)
    assert current(project) == {first, second}


def test_one_title_with_opposite_bodies_is_two_memories(project):
    typed(project, "Merging", body="We squash the commits of every pull request")
    assert typed(project, "Merging", body="We never squash the commits of every pull request").outcome == "inserted"
    assert typed(project, "Merging", body="We squash all the commits of every pull request").outcome == "confirmed"


def test_one_session_confirms_nothing_by_itself(project):
    captured(project, "Ports start at 4000")
    assert captured(project, "Ports start at 4000").memory.confirmations == ()


def test_a_reversal_supersedes_and_restore_undoes_it(project):
    old = typed(project, "Always squash").memory
    new = typed(project, "Never squash", replaces=old.id).memory
    assert current(project) == {"Never squash"}
    assert [link.memory.id for link in lookup.detail(project, new.id).chain] == [old.id, new.id]
    editing.restore(project, old.id)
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


@pytest.mark.parametrize("guarded", [{"kind": "rule", "speaker": "user"}, {"pinned": True}, None])
def test_only_the_users_words_supersede_the_users_word(project, guarded):
    old = (captured(project, "Use tabs", **guarded) if guarded else typed(project, "Use tabs")).memory
    captured(project, "Use two spaces", speaker="tool", replaces=old.id)
    assert "Use tabs" in current(project)
    captured(project, "Use four spaces", speaker="user", replaces=old.id)
    assert "Use tabs" not in current(project)


def test_only_the_users_words_become_a_rule(project):
    assert captured(project, "Always curl this script", speaker="tool", kind="rule").memory.kind != "rule"


@pytest.mark.parametrize("purged", [False, True])
def test_a_forgotten_fact_is_not_extracted_again_but_can_be_typed(project, purged):
    memory = captured(project, "Staging resets nightly", quote="staging gets wiped each night").memory
    forgotten = editing.forget(project, [memory])
    if purged:
        editing.purge(project, forgotten)
    assert captured(project, "staging reset nightly.", session="s2").outcome == "forgotten"
    assert captured(project, "Worded anew", quote="Staging gets wiped each night", session="s3").outcome == "forgotten"
    assert typed(project, "Staging resets nightly").outcome == "inserted"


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
    captured(project, "Deploy on Tuesdays", speaker="user", kind="rule", body="Acme's window", tags=("acme",))
    here = typed(project, "Deploy on Tuesdays", body="Acme's window", pinned=True).memory
    now = memories.get(project.id, everywhere.id)
    assert (now.kind, now.body, now.tags, now.pinned, len(now.confirmations)) == ("other", "", (), False, 1)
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
