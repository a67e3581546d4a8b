"""`search`, its strategies, `explain`, and the nearest memories."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.sessions import use_server
from somtum.memory import model_search, searching
from somtum.model import SomtumError
from somtum.reports import explain
from somtum.store import calls, database, ledger

pytestmark = pytest.mark.usefixtures("no_brief")
VITEST = "Migrated from Jest to Vitest"


@pytest.fixture
def dozens(store, examples):
    return store(*({"title": fact["title"]} for facts in examples["projects"].values() for fact in facts))


def found(project, query, **options):
    return [match.memory.title for match in searching.search(project, query, **options).matches]


def test_a_question_finds_an_answer_that_has_none_of_its_words(either, machine, dozens):
    assert VITEST in [each["title"] for each in machine.json("search", "why did we switch test runners?")]


@pytest.mark.parametrize("strategy", ["hybrid", "embeddings"])
def test_meaning_finds_what_words_cannot(model, project, dozens, strategy):
    query, answer = (
        "our java service restarts under load",
        "Pods were OOMKilled because the JVM ignored the container limit",
    )
    assert answer in found(project, query, strategy=strategy)
    assert answer not in found(project, query, strategy="bm25")


def test_k_bounds_the_results_and_replaced_memories_take_no_place(project, store):
    current = store(*(f"Export step {n} of many more" for n in range(50)))
    store(*["Export"] * 50, superseded_by=current[0].id)
    assert len(found(project, "export")) == 8
    assert sorted(found(project, "export", k=60)) == sorted(each.title for each in current)


def test_search_says_when_it_goes_by_words_alone(machine, project, store):
    store(VITEST)
    done = machine.somtum("search", "jest", "--json")
    assert json.loads(done.stdout)[0]["title"] == VITEST
    assert "words alone" in done.stderr and "somtum reindex" in done.stderr
    assert searching.search(project, "jest", strategy="bm25").notes == []


def test_hybrid_with_embeddings_off_is_never_a_silent_fallback(model, machine, project, store):
    store(VITEST)
    machine.configure("retrieval: {embeddings: {enabled: false}}")
    assert "Embeddings are off" in searching.search(project, "jest").notes[0]
    with pytest.raises(SomtumError, match="needs embeddings"):
        searching.search(project, "jest", strategy="hybrid")


def test_threads_search_while_memories_are_stored(either, project, store, dozens):
    def work(n):
        database.connect()
        store(f"Shelf holds crate{n}x")
        first = found(project, f"crate{n}x")[0]
        database.db.close()
        return first

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(16))) == [f"Shelf holds crate{n}x" for n in range(16)]


def test_the_nearest_to_a_long_digest_are_on_its_subjects(either, project, dozens):
    digest = "ran ls and read the output\n" * 2000 + "We moved the jest suite to vitest.\n" + "all quiet\n" * 2000
    assert VITEST in [memory.title for memory in searching.nearest(project, digest, 5)]


def choosing(title):
    return lambda seen: json.dumps({"numbers": [999, int(re.search(rf"(\d+)\. {title}", seen.text)[1]), 0]})


def test_the_index_strategy_sends_a_bounded_catalogue_and_is_metered(machine, project, server, store):
    store(*(f"Filler {n}" for n in range(400)), VITEST)
    use_server(machine, server, more="retrieval: {strategy: index}")
    server.script = choosing(VITEST)
    assert found(project, "which harness, with key sk-ant-api03-madeUp1234567890?") == [VITEST]
    [seen] = server.requests
    assert seen.text.count("Filler") == model_search.CATALOGUE - 1 and "madeUp" not in seen.text
    assert calls.spent_today() == seen.answer.total


def test_rerank_reorders_and_drops_nothing(machine, project, server, store):
    store("Export", "Export runs nightly", "Export runs nightly in Paris")
    local = found(project, "export")
    use_server(machine, server, more="retrieval: {rerank: true}")
    server.script = choosing(local[-1])
    assert found(project, "export") == [local[-1], *local[:-1]]


def test_hooks_explain_and_local_searches_never_spend(machine, project, server, store, titles):
    store(VITEST, "Jest snapshots were deleted")
    use_server(machine, server, more="retrieval: {strategy: index, rerank: true}")
    assert titles("migrate jest to vitest")[0] == found(project, "vitest jest", local=True)[0] == VITEST
    assert explain.explain(project, "migrate jest to vitest").text
    assert server.requests == []


@pytest.mark.parametrize(
    ("settings", "answer", "cause", "requests"),
    [("budget: {daily_tokens: 10}", "", "daily budget", 0), ("", "Sure!", "list of numbers", 1)],
)
def test_a_paid_search_that_fails_gives_local_results_and_says_why(
    machine, project, server, store, settings, answer, cause, requests
):
    store(VITEST)
    use_server(machine, server, more=settings)
    server.script = lambda seen: answer
    results = searching.search(project, "jest", strategy="index")
    assert [match.memory.title for match in results.matches] == [VITEST]
    assert cause in results.notes[-1] and len(server.requests) == requests


def test_explain_shows_what_the_hook_adds_and_records_nothing(either, project, store, dozens, hooks):
    store("Answer in British English", pinned=True)
    explained = explain.explain(project, "add a jest config for vitest")
    assert ledger.item_counts(project.id) == {}
    assert [each.memory.title for each in explained.memories if each.added] == ["Answer in British English", VITEST]
    assert explained.text == hooks.prompt("add a jest config for vitest")


def test_explain_gives_each_reason_once_above_its_memories(machine):
    machine.configure("injection: {brief_tokens: 800}")
    for title in ("Deploys go out on Tuesdays", "Invoices are in euros", "Logs are kept for a week"):
        machine.somtum("remember", title)
    machine.somtum("remember", "Use pnpm", "--kind", "rule")
    shown = machine.somtum("explain", "zebra").stdout
    rules, typed = shown.split("in the brief: your own words")
    assert "your rule" in rules and "Use pnpm" in rules
    assert all(word in typed for word in ("Tuesdays", "euros", "a week"))


def test_explain_gives_a_reason_for_each_memory_left_out(machine, store):
    nightly, *_ = store("The billing export runs nightly", "Billing export runs in Paris", "Billing is in euros")
    store("The billing export runs hourly", superseded_by=nightly.id)
    machine.configure("injection: {k: 1}")
    shown = machine.somtum("explain", "where billing export runs").stdout
    added, _, left_out = shown.partition("Would not add")
    assert added.count("stands out") == 1
    for reason in ("not among the best 1", "1 word shared", f"replaced by {nightly.id[:8]}", "words alone"):
        assert reason in left_out
    assert "only common words" in machine.json("explain", "yes")["notes"][-1]
    machine.configure("privacy: {agents: [codex]}")
    assert machine.json("explain", "billing export", "--agent", "codex")["text"]
    assert "privacy.agents" in machine.json("explain", "billing export", "--agent", "gptme")["notes"][-1]
    machine.configure("injection: {enabled: false}")
    assert machine.json("explain", "billing export")["text"] == ""
