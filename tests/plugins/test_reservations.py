"""Left alone, each of these agents asks again after some answers. A call must still cost no more than it reserved."""

import time

import pytest

from rig.model_server import Say
from somtum import BackendError, Call, Usage, registry
from somtum.llm import budget
from somtum.settings import Settings

CALL = Call(system="Be brief.", prompt="Hello", max_output=300)
ANSWERS = {
    "cut off": Say("It was", stop="length", output=CALL.max_output),
    "a tool call": Say(tools=[("look", {})]),
    "an unknown end": Say("Short.", stop="eos"),
    "a loop": Say("word " * 5000),
    "a server error": Say("Overloaded", status=500),
}


@pytest.mark.parametrize(
    ("driver", "kind", "most_requests", "text"),
    [
        ("copilot", "cut off", 3, "It was" * 3),
        ("copilot", "a tool call", 2, None),
        ("copilot", "a server error", 1, None),
        ("gemini", "a tool call", 1, None),
        ("gemini", "a loop", 1, ANSWERS["a loop"].text),
        ("opencode", "an unknown end", 2, "Short."),
        ("pi", "cut off", 1, "It was"),
        ("pi", "a tool call", 1, ""),
    ],
    indirect=["driver"],
    ids=lambda value: str(value)[:14],
)
def test_a_call_stays_within_its_reservation(machine, server, driver, kind, most_requests, text):
    def script(seen):
        time.sleep(len(server.requests) > 1)  # No real model answers before the agent can be ended.
        return ANSWERS[kind]

    server.script, backend = script, registry.backends()[driver.harness.backend]
    payer, reserved = backend.payer(Settings(), machine.environ), budget.reservation(CALL, backend.name)
    try:
        answer = backend.complete(CALL, payer.model or backend.default_model, payer, machine.environ)
    except BackendError as error:
        answer = error
    assert getattr(answer, "text", None) == text and 1 <= len(server.requests) <= most_requests
    for seen in server.requests:
        cap = {**seen.body, **seen.body.get("generationConfig", {})}
        assert [value for name, value in cap.items() if name.startswith("max")] == [CALL.max_output]
    paid = sum(seen.answer.total for seen in server.requests if seen.answer)
    assert paid <= reserved.total and (answer.usage or Usage(input=paid)).total == paid
    assert answer.usage is not None or most_requests == 2 or "max session turns" in str(answer)[:40]


@pytest.mark.parametrize("driver", ["copilot"], indirect=True)
def test_an_answer_that_the_provider_does_not_cap_is_ended(machine, server, driver):
    server.script = lambda seen: time.sleep(len(server.requests) > 1) or Say("word " * 5000, stop="length")
    backend = registry.backends()[driver.harness.backend]
    payer = backend.payer(Settings(), machine.environ)
    with pytest.raises(BackendError, match="too long") as failure:
        backend.complete(CALL, payer.model, payer, machine.environ)
    assert failure.value.usage is None and len(server.requests) <= 2
