"""A paid answer is read whatever its shape and punctuation, and a refusal is paid for once."""

import json

import pytest

from rig.model_server import Say
from rig.sessions import KEY, Session, answer, fact, use_server
from somtum.features.capture import answers, quotes, runner
from somtum.llm.backends import openai
from somtum.model import BackendError
from somtum.store import memories

SAID = "Well, the queue needs Redis 7.2 — not Valkey, since the workers call Lua scripts at UTC-2"
ONE = fact("Use pnpm", "Always use pnpm", kind="Rule")


@pytest.mark.parametrize(
    "quote",
    [
        "the queue needs Redis 7.2 — not Valkey.",
        '"the queue needs Redis 7.2 — not Valkey"',
        "«The queue needs Redis 7.2 -- not Valkey»",
        "...the queue needs Redis 7.2 - not Valkey…",
        "User: the queue needs Redis 7.2, not Valkey",
        '**USER**: "the queue needs Redis 7.2 not Valkey."',
        "the queue needs [...] 7.2 — not Valkey",
    ],
)
def test_a_quote_may_differ_in_punctuation(quote):
    assert quotes.Text(SAID).find(quote) == "the queue needs Redis 7.2 — not Valkey"


def test_an_ellipsis_is_filled_in():
    assert quotes.Text(SAID).find("the queue needs ... the workers call") == SAID[6 : SAID.index(" Lua")]


@pytest.mark.parametrize(
    "quote",
    ["needs Redis 72", "scripts at UTC2", "scripts at UTC+2", "7.2 Valkey, since", "the ... Lua", "...", "User:"],
)
def test_a_quote_may_not_differ_in_a_word_or_a_number(quote):
    assert quotes.Text(SAID).find(quote) is None


@pytest.mark.parametrize("output", ["[]", "```json\n[ ]\n```", '{"memories": null}', 'None.\n{"memories": []}'])
def test_an_empty_answer(output):
    assert answers.facts(output) == []


@pytest.mark.parametrize(
    "output",
    [
        json.dumps([ONE]),
        json.dumps(ONE),
        json.dumps({"Memories": ONE}),
        f"Here is {{what}} I found [1]:\n```json\n{json.dumps([ONE])}\n```\nAsk for {{more}}.",
        f"<think>{{}}</think>{answer(ONE)}",
        answer(ONE | {"body": None, "files": "a.py", "errors": [None], "replaces": False, "confirms": {}}),
    ],
)
def test_any_plain_list_of_facts_is_read(output):
    assert [(each.kind, each.title) for each in answers.facts(output)] == [("rule", "Use pnpm")]


@pytest.mark.parametrize(
    "output",
    ["", "Please log in", '{"error": "quota"}', "Errors: []", answer(ONE, ONE)[:-20], "[" * 100_000],
    ids=range(6),
)
def test_a_notice_or_half_an_answer_is_not_an_answer(output):
    with pytest.raises(ValueError):
        answers.facts(output)


def test_one_bad_item_does_not_cost_the_others(machine, paid, server, cli):
    server.queue.append(json.dumps([{"quote": "Always use pnpm"}, 7, ONE]))
    session = Session(machine).user("Always use pnpm").pad().end()
    receipt = cli("sessions", session.id, "--json")
    assert [each["cause"] for each in receipt["rejected"]] == ["incomplete"] * 2
    assert [each["kind"] for each in receipt["captured"]] == ["rule"] and len(server.requests) == 1


@pytest.mark.parametrize(
    ("backend", "refusal"),
    [
        ("anthropic", Say("", stop="refusal")),
        ("openai", Say("", stop="content_filter")),
        ("openai", Say("I'm sorry, but I can't help with that.")),
        ("openai", Say("Lo siento, no puedo ayudar con eso.")),
        ("openai", Say("抱歉，我无法协助处理这个请求。")),
        ("openai", Say("Your prompt was flagged as potentially violating our usage policy.", status=400)),
    ],
)
def test_a_refusal_is_paid_for_once_and_the_users_rules_are_kept(
    machine, project, server, cli, monkeypatch, backend, refusal
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    use_server(machine, server, backend)
    server.script = lambda seen: refusal
    Session(machine).user("Always use pnpm").pad().end()
    for _ in range(runner.MAX_FAILURES):
        cli("capture")
    [row] = cli("sessions", "--json")
    assert len(server.requests) == 1 and "refused" in row["reason"] and "cut off" not in row["reason"]
    assert [memory.title for memory in memories.listed(project.id)] == ["Always use pnpm"]


def test_openais_refusal_field_is_a_refusal():
    with pytest.raises(BackendError) as raised:
        openai._completion({"choices": [{"finish_reason": "stop", "message": {"content": None, "refusal": "No."}}]})
    assert answers.is_refusal(str(raised.value))
