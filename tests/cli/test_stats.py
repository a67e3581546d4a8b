import pytest

from rig.model_server import Say
from rig.sessions import Session, answer, fact, use_server
from somtum.text import tokens

FACT = "Invoices are rounded half even"


def test_stats_is_the_servers_usage_and_the_exact_added_text(machine, server):
    use_server(machine, server, more="  model: tiny\nprices: {tiny: {input: 1, output: 5}}")
    server.queue.append(Say(answer(fact(FACT, FACT)), input=2000, output=100))
    Session(machine).user(FACT).agent("Noted.", input=100_000, output=0).pad().end()
    added = tokens.count(machine.prompt("how are invoices rounded?"))
    stats = machine.json("stats")
    ledger = stats["ledger"]
    assert (ledger["extraction"]["calls"], ledger["extraction"]["tokens"]) == (1, 2100)
    assert (ledger["injected"]["prompts"], ledger["injected"]["tokens"], ledger["total"]) == (1, added, 2100 + added)
    assert stats["budget"] == {"daily_tokens": 300_000, "spent_today": 2100}
    assert stats["cost_usd"] == pytest.approx(0.0025)
    assert stats["share"] == pytest.approx((2100 + added) / 100_045)
    assert stats["estimate"]["tokens_replaced"] > 0
    printed = machine.somtum("stats").stdout
    assert "  extraction             1 call      2,100 tok" in printed
    assert "File gating" not in printed and max(map(len, printed.splitlines())) <= 80

    other = machine.repository("other")
    assert machine.json("stats", cwd=other)["ledger"]["total"] == 0
    assert machine.json("stats", "--all-projects", cwd=other)["ledger"] == ledger
    assert machine.json("stats", "--since", "2999-01-01")["ledger"]["total"] == 0


def test_an_unknown_model_is_unpriced_and_not_free(machine, server):
    use_server(machine, server, more="  model: nobody-knows")
    Session(machine).user(FACT).pad().end()
    assert machine.json("stats")["cost_usd"] is None
    assert "unpriced" in machine.somtum("stats").stdout
