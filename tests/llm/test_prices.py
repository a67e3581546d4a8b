import json
import sys
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers

from rig.logs import NOON, SONNET, ClaudeLog, GptmeLog
from somtum import Settings, Usage
from somtum.llm import prices
from somtum.settings import Price


def cost(model, at=NOON, settings=None, **usage):
    return prices.cost(model, Usage(**usage), at, settings or Settings())


def test_each_kind_of_token_has_its_own_rate():
    usage = {"input": 1000, "output": 100, "cache_read": 10_000, "cache_write": 3000, "cache_write_1h": 1000}
    assert cost(SONNET, **usage) == pytest.approx(0.003 + 0.0015 + 0.003 + 0.0075 + 0.006)


def test_a_long_context_pays_the_higher_rate_on_all_its_tokens():
    assert cost(SONNET, input=1000, cache_read=199_000) == pytest.approx(0.003 + 0.0597)
    assert cost(SONNET, input=1001, cache_read=199_000) == pytest.approx(0.006006 + 0.1194)


@pytest.mark.parametrize("provider", ["anthropic", "openai", "deepseek", "google"])
def test_costs_equal_the_tables_own_at_any_date_hour_and_size(provider):
    names = [model.id for model in next(each for each in providers if each.id == provider).models]
    priced = [name for name in names if cost(f"{provider}/{name}", input=1) is not None]
    assert len(priced) > len(names) * 0.6
    for name in priced:
        for at in (datetime(2025, 6, 1, 20, tzinfo=UTC), datetime(2026, 12, 1, 3, tzinfo=UTC)):
            for read in (5000, 300_000):
                usage = genai_prices.Usage(
                    input_tokens=read + 900, output_tokens=70, cache_read_tokens=read, cache_write_tokens=800
                )
                theirs = genai_prices.calc_price(usage, name, provider_id=provider, genai_request_timestamp=at)
                ours = cost(
                    f"{provider}/{name}", at.timestamp(), input=100, output=70, cache_read=read, cache_write=800
                )
                assert ours == pytest.approx(float(theirs.total_price)), name


@pytest.mark.parametrize(
    "model",
    [
        "claude-sonnet-4-20250514",
        "claude-3-5-haiku-latest",
        "claude-haiku-4-5@20251001",
        "claude-sonnet-4-5[1m]",
        "anthropic/claude-sonnet-4-5",
        "openrouter/anthropic/claude-sonnet-4.5",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "gpt-5.4-2026-03-05",
        "gpt-5.1-codex-max",
        "gemini/gemini-2.5-pro",
        "gpt-5.4:high",
        "openai-subscription/gpt-5.4:xhigh",
        "openrouter/anthropic/claude-sonnet-4.5@anthropic",
        "requesty/openai/gpt-4o-mini",
        "claude-opus-4-7[1m]:high",
        "claude-sonnet-4-5:off",
        "gpt-5.4(high)",
        "gpt-5.4-xhigh",
        "claude-opus-4-6-thinking",
        "openrouter/qwen/qwen3-coder:nitro",
    ],
)
def test_the_usual_spellings_of_a_model_are_priced(model):
    assert cost(model, input=1000) > 0


@pytest.mark.parametrize(
    "model",
    ["claude-opus-4-10", "claude-opus-4-19-20290101", "claude-sonnet-4-5-mini", "gpt-5.49", "local/gpt-5", "", None],
)
def test_an_unknown_model_gets_no_neighbours_price(model):
    assert cost(model, input=1000) is None


@pytest.mark.parametrize("model", ["openrouter/qwen/qwen3-coder", "groq/llama-3.3-70b-versatile", "openai/davinci-002"])
def test_a_model_in_gptmes_log_is_priced_as_its_provider_sells_it(machine, model):
    metadata = {"model": model, "usage": {"input_tokens": 10**6, "output_tokens": 0}}
    GptmeLog(machine).write({"role": "assistant", "content": "Done.", "metadata": metadata})
    assert machine.json("usage")["totals"]["cost_usd"] == pytest.approx(cost(model, input=10**6))


@pytest.mark.parametrize("model", ["ollama/deepseek-r1", "lmstudio/openai/gpt-oss-20b"])
def test_a_local_model_does_not_get_a_vendors_price(model):
    assert cost(model.rpartition("/")[2], input=1000) > 0
    assert cost(model, input=1000) is None


def test_a_routers_free_model_costs_nothing():
    assert cost("openrouter/qwen/qwen3-coder:free", input=1000) == 0


@pytest.mark.parametrize(
    ("provider", "key", "tier"),
    [
        *(("openai", "service_tier", tier) for tier in ("priority", "ultrafast", "flex")),
        ("google", "service_tier", "priority"),
        ("anthropic", "speed", "fast"),
        ("anthropic", "processing", "batch"),
    ],
)
def test_a_tier_costs_what_the_table_says(provider, key, tier):
    models = next(each for each in providers if each.id == provider).models
    offered = [model for model in models if any(each.when == {key: tier} for each in model.price_variants or ())]
    offered = [model for model in offered if cost(f"{provider}/{model.id}", input=1)]
    assert offered
    at, usage = datetime(2027, 1, 1, tzinfo=UTC), genai_prices.Usage(input_tokens=900, output_tokens=70)
    for model in offered:
        theirs = model.get_prices(at, {key: tier}).calc_price(usage)["total_price"]
        ours = cost(f"{provider}/{model.id}:{tier}", at.timestamp(), input=900, output=70)
        assert ours == pytest.approx(float(theirs)), model.id


@pytest.mark.parametrize("model", ["gpt-5.5:priority", "openai/gpt-5.5:high:priority", "gpt-5.5-fast"])
def test_a_tiers_first_price_also_holds_before_the_table_recorded_it(model):
    assert cost(model, datetime(2026, 5, 1, tzinfo=UTC).timestamp(), input=100_000) == 1.25
    assert not prices.is_partial(prices.tariff(model, Settings()))


def test_flex_and_batch_cost_half():
    assert cost("gpt-5.4:flex", input=1000) == cost("gpt-5.4:high:batch", input=1000) == cost("gpt-5.4", input=500)


def test_the_users_price_wins_and_covers_dated_and_prefixed_names():
    settings = Settings(prices={"claude-sonnet-4-5": Price(1, 2, cache_read=0), "llama": Price(0, 0)})
    assert cost(SONNET, settings=settings, input=10**6, cache_read=10**6, cache_write=10**6) == 2
    assert cost("local/llama", settings=settings, input=5) == 0


def test_the_table_is_imported_again_only_after_an_upgrade(machine):
    def imports_table():
        return "genai_prices" in machine.run(sys.executable, "-X", "importtime", "-m", "somtum", "usage").stderr

    ClaudeLog(machine).answer(10).answer(10, model="mystery")
    assert imports_table()
    assert not imports_table()
    kept = machine.somtum_home / "prices.json"
    kept.write_text(json.dumps(["older", json.loads(kept.read_text())[1]]))
    assert imports_table()
