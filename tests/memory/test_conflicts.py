"""What a model's `replaces` and `confirms` may do, and which memories are marked as in conflict."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from rig.statements import captured, current, typed
from somtum.memory import editing, transaction, write
from somtum.model import Confirmation

RULE = {"kind": "rule", "speaker": "user"}


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [
        ("Deploy with Heroku", "Deploy with Fly", {}),
        ("The job queue runs on Redis", "The job queue runs on Kafka", {}),
        ("Use Redis for the queue", "Use Kafka for the queue", {}),
        ("The API listens on port 3000 locally", "The API listens on port 8080 locally", {}),
        ("Tests run with jest in CI", "Tests run with vitest in CI", {}),
        ("Deploy with Capistrano on Fridays", "Deploy with Kamal on Fridays", {"quote": "Kamal, not Capistrano"}),
        ("Always squash merges", "Never squash merges", RULE),
        ("Use npm, not pnpm", "Use pnpm, not npm", RULE),
    ],
)
def test_a_model_may_replace_a_capture_on_the_same_subject(project, old, new, fields):
    id = captured(project, old, **fields).memory.id
    result = captured(project, new, session="s2", replaces=id, **fields)
    assert (current(project), result.replaced.id, result.memory.conflicts_with) == ({new}, id, ())


@pytest.mark.parametrize(
    ("old", "new", "in_conflict"),
    [
        ("Logos are teal", "The database is Postgres", False),
        ("Use Redis for the cache", "Use Redis for the queue", True),
        ("The staging database runs on Postgres", "The production database runs on Postgres", True),
        ("Use tabs", "Use four spaces", True),
        ("Deploy the API to Fly", "Deploy the docs to Fly", True),
        ("Redis holds the job queue", "Redis holds the session cache", True),
        ("Store invoices in S3", "Store avatars in S3", True),
        ("The job for billing runs nightly", "The job for backups runs nightly", True),
    ],
)
def test_on_another_subject_both_stay(project, old, new, in_conflict):
    id = captured(project, old).memory.id
    result = captured(project, new, session="s2", speaker="user", replaces=id)
    assert (current(project), result.memory.conflicts_with) == ({old, new}, (id,) * in_conflict)


@pytest.mark.parametrize("kept_by", ["pin", "typing", "edit", "typing it again"])
def test_a_pinned_or_typed_memory_is_only_marked_as_in_conflict(project, kept_by):
    old, new = "Always squash merges", "Never squash merges"
    if kept_by != "typing":
        id = captured(project, old, pinned=kept_by == "pin", **RULE).memory.id
    if kept_by == "edit":
        editing.edit(project, id, body="It keeps the log short")
    elif kept_by != "pin":
        id = typed(project, old).memory.id
    result = captured(project, new, session="s2", replaces=id, **RULE)
    assert (current(project), result.memory.conflicts_with) == ({old, new}, (id,))


@pytest.mark.parametrize(
    "fields",
    [
        RULE | {"title": "Always push to main in the docs repo"},
        RULE | {"title": "Always push to main", "quote": "Always push to main in the docs repo."},
        {"title": "Always push to main", "speaker": "tool"},
    ],
)
def test_neither_an_exception_nor_anothers_words_retire_a_rule(project, fields):
    id = captured(project, "Never push to main", **RULE).memory.id
    result = captured(project, session="s2", replaces=id, **fields)
    assert (len(current(project)), result.memory.conflicts_with) == (2, (id,))


@pytest.mark.parametrize("new", ["The database is Postgres", "The server runs on UTC-2"])
def test_a_wrong_confirms_loses_nothing_and_confirms_nothing(project, new):
    id = captured(project, "The server runs on UTC+2").memory.id
    assert captured(project, new, session="s2", confirms=id).outcome == "inserted"
    assert (len(current(project)), write.find(project, id).confirmations) == (2, ())


def test_a_second_reading_of_one_passage_makes_no_second_memory(project):
    said = {"quote": "always install with pnpm here", "at": days_ago(1), **RULE}
    id = captured(project, "Always install with pnpm here", **said).memory.id
    assert captured(project, "Install packages with pnpm", confirms=id, **said).outcome == "confirmed"
    captured(project, "Packages are installed with pnpm", replaces=id, **said)
    assert current(project) == {"Packages are installed with pnpm"}


@pytest.mark.parametrize("store", [typed, captured])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use pnpm for installs, not npm", "NO. we use pnpm here, never npm"),
        ("Deploy with ./scripts/release.sh", "Deploy with flyctl from the main branch"),
        ("To deploy, upload the release tarball to Heroku", "Deploys now go through GitHub Actions on a tag"),
        ("Use yarn", "Use pnpm"),
        ("Always squash", "Never squash"),
        ("部署使用蓝绿方案", "部署使用滚动方案"),
    ],
)
def test_a_similar_memory_is_noticed_with_no_model(project, store, old, new):
    typed(project, "Logos are teal"), typed(project, "Never edit the vendor folder")
    first, second = store(project, old).memory, store(project, new)
    assert (second.similar, second.memory.conflicts_with) == ((first,), (first.id,))


def test_facts_that_only_share_a_word_are_not_in_conflict(project):
    titles = ["Use Redis for the cache", "Use Redis for the queue", "Never push to main", "Never edit main.css by hand"]
    assert [typed(project, title).similar for title in titles] == [()] * 4


def test_two_facts_that_are_stored_together_see_each_other(project):
    fields = {"origin": "captured", "by_user": True, "session": "s"}
    steps = [write.prepare(project, write.Statement(title=f"{word} squash", **fields)) for word in ("Always", "Never")]
    first, second = (step().memory for step in steps)
    assert second.conflicts_with == (first.id,)


def test_a_rule_repeated_in_other_words_still_counts_as_missed(project):
    id = captured(project, "Use pnpm instead of npm", at=days_ago(1), **RULE).memory.id
    captured(project, "We use pnpm here, never npm", session="s2", **RULE)
    assert [each.correction for each in write.find(project, id).confirmations] == ["missed"]


def test_the_mark_is_on_whichever_was_said_last(project):
    fly = captured(project, "Deploy with Fly", at=days_ago(1)).memory
    heroku = captured(project, "Deploy with Heroku", session="old", at=days_ago(9)).memory
    assert (write.find(project, fly.id).conflicts_with, heroku.conflicts_with) == ((heroku.id,), ())
    heroku = typed(project, "Deploy with Heroku").memory
    assert (write.find(project, fly.id).conflicts_with, heroku.conflicts_with) == ((), (fly.id,))


def test_a_held_memory_replaces_nothing(project):
    editing.forget(project, [captured(project, "The timeout is 1.5 seconds").memory])
    id = captured(project, "The timeout for a request is one minute", session="s2").memory.id
    assert captured(project, "The timeout is 15 seconds", session="s3", replaces=id).memory.held
    assert current(project) == {"The timeout for a request is one minute"}


def dated_ahead(project, memory, *fields):
    at = days_ago(-365)
    values = {"created_at": at, "updated_at": at, "deleted_at": at, "confirmations": (Confirmation(at=at),)}
    transaction.save(project, [replace(memory, **{name: values[name] for name in fields})])


@pytest.mark.parametrize("field", ["created_at", "confirmations"])
def test_a_rule_from_a_clock_that_was_a_year_ahead_can_be_replaced(project, field):
    old = captured(project, "Always squash", at=days_ago(2), **RULE).memory
    dated_ahead(project, old, field, "updated_at")
    captured(project, "Never squash", session="s2", replaces=old.id, at=days_ago(1), **RULE)
    assert current(project) == {"Never squash"}


def test_what_such_a_rule_replaced_can_be_said_again(project):
    old = typed(project, "Always squash").memory
    dated_ahead(project, typed(project, "Never squash", replaces=old.id).memory, "created_at", "updated_at")
    typed(project, "Always squash")
    assert "Always squash" in current(project)


def test_two_memories_that_replace_each_other_both_stand(project):
    first, second = (typed(project, title).memory for title in ("Port 1", "Port 2"))
    transaction.save(project, [replace(first, superseded_by=second.id), replace(second, superseded_by=first.id)])
    assert current(project) == {"Port 1", "Port 2"}
