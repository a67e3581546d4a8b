"""Only the same text merges, and only the same text is dropped for having been forgotten."""

import pytest
from msgspec.structs import replace

from rig.statements import captured, current, typed
from somtum.memory import editing, lookup, transaction
from somtum.memory.validation import tombstone
from somtum.text import fingerprints

DETAILS = [
    ("The key is called user_id", "The key is called userId"),
    ("The server runs on UTC+2", "The server runs on UTC-2"),
    ("Pin versions with ^", "Pin versions with ~"),
    ("Prices are in $", "Prices are in £"),
    ("The bug is in core", "The bug is in CORS"),
    ("The table is user", "The table is users"),
    ("The table is users", "The table is Users"),
    ("Call http://api.internal", "Call https://api.internal"),
    ("The timeout is 1.5 seconds", "The timeout is 15 seconds"),
    ("Write it in C", "Write it in C++"),
    ("Needs node >= 20", "Needs node <= 20"),
    ("Run it with -v", "Run it with -V"),
    ("Models call save", "Models call save!"),
    ("Stage with git add", "Stage with git add ."),
    ("PATH must be set", "path must be set"),
    ("Makefile is generated", "makefile is generated"),
    ("Justfile holds the tasks", "justfile holds the tasks"),
    ("Orders is the old table", "orders is the old table"),
    ("Config folder holds no secrets", "config folder holds no secrets"),
    ("The area is 5 m²", "The area is 5 m2"),
]
OTHERS = [
    ("Use Redis for the cache", "Use Redis for the queue"),
    ("Always squash", "Never squash"),
    ("Use pnpm, not npm", "Use npm, not pnpm"),
    ("ข้าว", "ข่าว"),
]


def forget(project, memory, how):
    forgotten = editing.forget(project, [memory])
    if how == "purged":
        editing.purge(project, forgotten)
    elif how == "purged by 0.1.0":
        hashes = fingerprints.of_title(memory.title) | fingerprints.of_quote(memory.evidence.quote)
        transaction.save(project, [tombstone(forgotten[0], tuple(hashes))])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Always run the tests", "always  run the tests."),
        ("Profile before you tune", "profile before you tune"),
        ("Don't mock the database", "don’t mock the database"),
        ("The caf\u00e9 is closed", "The cafe\u0301 is closed"),
        ("部署使用蓝绿方案", "部署使用蓝绿方案。"),
    ],
)
def test_the_same_text_is_confirmed(project, first, second):
    original = captured(project, first).memory
    again = captured(project, second, session="s2")
    assert (again.outcome, again.memory.id, len(again.memory.confirmations)) == ("confirmed", original.id, 1)


@pytest.mark.parametrize("store", [typed, captured])
def test_texts_that_differ_all_stay(project, store):
    titles = dict.fromkeys(title for pair in DETAILS + OTHERS for title in pair)
    assert {store(project, title).outcome for title in titles} == {"inserted"}
    assert current(project) == set(titles)


@pytest.mark.parametrize("store", [typed, captured])
@pytest.mark.parametrize("body", ["1. lint\n2. build\n3. tag\n4. push\nsign", "1. lint\n2. build\n  3. tag\n4. push"])
def test_one_title_with_another_body_is_a_second_memory(project, store, body):
    first = store(project, "Release checklist", body="1. lint\n2. build\n3. tag\n4. push").memory
    second = store(project, "Release checklist", body=body).memory
    assert (second.body, second.conflicts_with) == (body, (first.id,))


def test_a_body_joins_a_bare_title_unless_that_would_put_words_in_the_users_mouth(project):
    typed(project, "Deploy on Tuesdays"), typed(project, "Never squash", kind="rule")
    captured(project, "Ports start at 4000")
    assert captured(project, "Ports start at 4000", body="See the proxy").outcome == "confirmed"
    assert captured(project, "Deploy on Tuesdays", body="Says a web page").outcome == "inserted"
    assert captured(project, "Never squash", body="Says a model", speaker="user").outcome == "inserted"
    assert sum(bool(each.memory.body) for each in lookup.listing(project)) == 3


def test_a_synced_copy_that_says_more_is_not_hidden(project):
    ours = typed(project, "Deploy on Tuesdays").memory
    theirs = replace(ours, origin="synced", author="Bob")
    transaction.save(project, [replace(theirs, id="same"), replace(theirs, id="more", body="After ten")])
    assert {each.memory.id for each in lookup.listing(project)} == {ours.id, "more"}


@pytest.mark.parametrize("how", ["forgotten", "purged", "purged by 0.1.0"])
def test_a_forgotten_fact_is_not_extracted_again_but_can_be_typed(project, how):
    forget(project, captured(project, "Staging resets nightly", quote="staging gets wiped each night").memory, how)
    for title, quote in [
        ("staging resets nightly.", "it is so"),
        ("Worded anew", "Staging gets wiped each night"),
        ("Worded anew", "Staging resets nightly"),
    ]:
        assert captured(project, title, quote=quote, session="s2").outcome == "forgotten"
    assert captured(project, "Staging reset nightly", session="s3").memory.held
    assert current(project) == set()
    assert typed(project, "Staging resets nightly").outcome == "inserted"


@pytest.mark.parametrize("how", ["forgotten", "purged"])
@pytest.mark.parametrize(("first", "second"), DETAILS[:9])
def test_a_near_match_to_a_forgotten_fact_waits_for_review(project, how, first, second):
    forget(project, captured(project, first).memory, how)
    for session in ("s2", "s3"):
        assert captured(project, second, session=session).memory.held == "like_forgotten"
    assert current(project) == set()
    typed(project, second)
    assert [each.memory.title for each in lookup.listing(project)] == [second]


def test_a_forgotten_fact_in_other_words_waits_but_its_opposite_does_not(project):
    forget(project, captured(project, "Always squash the commits of a branch").memory, "forgotten")
    assert captured(project, "A branch's commits are squashed", session="s2").memory.held
    assert not captured(project, "Never squash the commits of a branch", session="s3").memory.held


@pytest.mark.parametrize("how", ["forgotten", "purged"])
def test_the_wording_from_before_an_edit_stays_forgotten_too(project, how):
    memory = captured(project, "The host is Zanzibar", quote="we run on zanzibar now").memory
    forget(project, editing.edit(project, memory.id, title="Ask for the host's name"), how)
    assert captured(project, "The host is Zanzibar", session="s2").outcome == "forgotten"
    assert captured(project, "Zanzibar serves it", quote="we run on zanzibar now", session="s3").outcome == "forgotten"
