"""What a prompt gets, and what it does not."""

import pytest
from msgspec.structs import replace

from rig.stream import Stream
from somtum import projects
from somtum.features.recall import gate
from somtum.memory import editing, regrouping
from somtum.memory.visibility import View
from somtum.reports import explain
from somtum.search import strategies
from somtum.search.ranking import Ranker

pytestmark = pytest.mark.usefixtures("no_brief")
PNPM = "Always use pnpm, never npm"
WEBHOOKS = "Stripe webhooks must be verified against the raw request body"
LOG = "\n".join(f"12:00:{n % 60:02} INFO worker[{n}] heartbeat received from node {n % 7}" for n in range(2000))


@pytest.fixture
def shop(store, examples):
    return store(*examples["projects"]["shop"])


@pytest.mark.parametrize("size", [1, 3, 10])
def test_a_new_project_answers_related_prompts_alone(either, store, titles, examples, size):
    store(*examples["projects"]["shop"][:size])
    for prompt in (
        "install lodash with pnpm",
        "add a dependency with the package manager",
        "how do I install the dependencies?",
        "Should I use npm or pnpm here?",
    ):
        assert titles(prompt) == [PNPM], prompt
    assert {prompt: got for prompt in examples["small_talk"] + examples["unrelated"] if (got := titles(prompt))} == {}


def test_most_plainly_related_prompts_get_their_memory(either, store, titles, examples):
    facts = examples["projects"]["firmware"]
    store(*facts)
    hits = [fact["title"] in titles(fact["prompts"][0]) for fact in facts]
    assert sum(hits) / len(hits) >= (0.85 if either else 0.6)


def test_the_model_finds_what_shares_no_word(model, store, titles):
    store("TLS certificates are renewed by cert-manager", "No deploys on Fridays")
    assert titles("how does SSL renewal work?")[:1] == ["TLS certificates are renewed by cert-manager"]


def test_a_memory_comes_once_in_a_context_and_again_after_a_compaction(machine, store):
    store(*(f"The billing export runs {when}" for when in ("nightly", "on Mondays", "in Paris", "twice", "slowly")))
    with Stream(machine) as stream:
        first, second, third = (stream.prompt("when does the billing export run?") for _ in range(3))
        stream.hook("SessionStart", source="compact")
        again = stream.prompt("when does the billing export run?")
    assert first.count("The billing export") == 3
    assert second == third == ""
    assert again == first


@pytest.mark.parametrize(
    "shape",
    ["{question}\n{log}", "{log}\n\n{question}", "{question}: {log}", "Hi.\n{question}\n```\n{log}\n```\nThanks!"],
)
def test_the_question_beside_a_huge_paste_counts(either, shop, titles, shape):
    assert titles(shape.format(question="Why does the stripe webhook signature fail", log=LOG)) == [WEBHOOKS]
    assert titles(shape.format(question="What is the capital of Australia", log=LOG)) == []


def test_the_error_inside_a_huge_paste_counts(either, shop, titles):
    assert titles(f"what now?\n{LOG}\nError: Stripe webhook signature does not match the body\n{LOG}") == [WEBHOOKS]


def test_a_request_counts_amid_other_talk(either, shop, titles, examples):
    for padding in examples["padding"]:
        assert titles(padding.format("handle the stripe refund webhook")) == [WEBHOOKS], padding


def test_min_matched_terms_holds_for_matches_by_words(machine, store, titles):
    store("Use Redis for the queue")
    assert titles("redis") == titles("move the queue off redis tomorrow") == ["Use Redis for the queue"]
    assert titles("upgrade the redis client") == []
    machine.configure("injection: {min_matched_terms: 1}")
    assert titles("upgrade the redis client") == ["Use Redis for the queue"]
    machine.configure("injection: {min_matched_terms: 3}")
    assert titles("move the queue off redis tomorrow") == []


def test_many_equally_good_matches_are_no_reason_for_silence(either, shop, store, titles):
    store(*["The billing export runs nightly"] * 100)
    assert len(titles("when does the billing export run?")) == 3


def test_the_bar_stops_rising_in_a_very_large_store(project, shop):
    ranker = Ranker(project, strategies.choose(project.settings), View(project).is_findable)
    shortlist = ranker.by_words("stripe webhooks", gate.SHORTLIST)
    small, large, huge = (gate.margins(ranker, replace(shortlist, size=n), 0)[0] for n in (20, 2000, 100_000))
    assert small > large == huge


def test_one_rare_word_is_enough_with_the_model(model, store, titles):
    store(title := "Invoices are rendered with WeasyPrint")
    assert titles("upgrade weasyprint to the latest version") == [title]


def test_k_and_max_chars_hold(machine, store, hooks):
    store(*({"title": f"The billing export, step {n}", "body": "and so on " * 40} for n in range(5)))
    machine.configure("injection: {k: 2, max_chars: 500, show_budget: false}")
    added = hooks.prompt("billing export")
    assert added.count("The billing export") == 2 and len(added) <= 500


def test_a_memory_with_no_vector_yet_is_found_by_its_words(model, shop, store, titles):
    store("The kiosk printer jams on glossy paper", embed=False)
    assert titles("the kiosk printer jams again") == ["The kiosk printer jams on glossy paper"]


def test_texts_that_the_model_cannot_read_are_not_taken_for_alike(model, store, titles):
    store("Les factures sont envoyées le lundi par le serveur", "วันนี้ฝนตกหนัก", "Мы деплоим по средам", PNPM)
    assert titles("Je voudrais une recette pour le dîner de demain") == titles("ขอสูตรทำอาหาร") == []
    assert titles("Напиши стихотворение про осень") == []
    assert titles("pourquoi les factures ne sont pas envoyées ?") == [
        "Les factures sont envoyées le lundi par le serveur"
    ]


def test_memories_that_do_not_hold_here_change_nothing(either, machine, project, store):
    [current] = store("The billing export runs nightly")

    def verdicts():
        found = explain.explain(project, "when does the billing export run?").memories
        return [(each.memory.id, round(each.score, 4)) for each in found if each.added]

    before = verdicts()
    machine.git("branch", "side")
    store(*(f"When the billing export runs: {n}" for n in range(40)), superseded_by=current.id)
    store(*(f"When does the billing export run? At {n}" for n in range(40)), branch="side")
    assert verdicts() == before != []


def test_a_memory_whose_files_are_gone_makes_way(either, store, titles):
    store(*["When does the billing export run"] * 3, files=("gone.py",), file_hashes={"gone.py": "0"})
    store("The billing export runs nightly")
    assert titles("when does the billing export run?") == ["The billing export runs nightly"]


def test_only_global_memories_cross_projects(either, machine, project, store, titles):
    store("The billing export runs nightly")
    store("Sign every commit with GPG", into=None, scope="global")
    before = explain.explain(project, "billing export schedule")
    store(*(f"Billing export schedule {n}" for n in range(60)), into=projects.at(machine.repository("neighbour")))
    assert explain.explain(project, "billing export schedule") == before
    assert titles("sign this commit") == ["Sign every commit with GPG"]


def test_a_warm_process_follows_every_change(either, project, store, titles, shop):
    prompt = "the kiosk printer jams again"
    assert titles(prompt) == []
    [memory] = store("The kiosk printer jams on glossy paper")
    assert titles(prompt) == [memory.title]
    editing.edit(project, memory.id, title="Badges are laminated at reception")
    assert titles(prompt) == [] and titles("where are badges laminated?") == ["Badges are laminated at reception"]
    editing.forget(project, [memory])
    assert titles(prompt) == []
    editing.restore(project, memory.id)
    for n in range(20):
        store(f"Shelf {n} holds crate{n}x")
        assert titles(f"crate{n}x")[0] == f"Shelf {n} holds crate{n}x"
    assert titles("install lodash with pnpm") == [PNPM]
    editing.reset(project)
    store("Badges are laminated at reception")
    assert titles("install lodash with pnpm") == []


def test_memories_follow_their_project_when_it_joins_another(either, machine, store, hooks):
    clone = machine.repository("clone", remote="https://example.invalid/team/shop")
    store(PNPM)
    store(WEBHOOKS, into=projects.at(clone))
    assert hooks.prompt("install lodash with pnpm", cwd=clone) == ""
    regrouping.join(projects.at(machine.project), projects.at(clone))
    assert PNPM in hooks.prompt("install lodash with pnpm", session="here")
    assert PNPM in hooks.prompt("install lodash with pnpm", cwd=clone)


def test_small_talk_loads_neither_the_model_nor_numpy(model, machine, store):
    store(PNPM)

    def imports(prompt):
        payload = f'{{"session_id": "s", "cwd": ".", "hook_event_name": "UserPromptSubmit", "prompt": "{prompt}"}}'
        return machine.somtum("hook", "claude-code", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    assert "numpy" not in imports("yes, go ahead")
    assert "numpy" in (loaded := imports("install lodash")) and "huggingface_hub" not in loaded
