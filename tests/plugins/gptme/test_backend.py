import json

import pytest

from rig.gptme import KEY
from rig.model_server import Say
from somtum import BackendError, Call, Payer, Settings, SomtumError, Usage
from somtum.kit.routes import fingerprint
from somtum.llm import payers
from somtum.settings import Extraction
from somtum_gptme import route
from somtum_gptme.harness import GptmeCli

CALL = Call(system="Extract.", prompt="ข้าว, the secret plan", max_output=300, timeout=60)


def payer(environ):
    return GptmeCli().payer(Settings(extraction=Extraction(backend="agent")), environ)


@pytest.fixture
def write(machine):
    def write(name, text):
        (machine.home / ".config/gptme").mkdir(parents=True, exist_ok=True)
        (machine.home / ".config/gptme" / name).write_text(text)

    return write


@pytest.fixture
def stand_in(machine):
    """Calls a script in place of gptme-util."""

    def complete(script, call=CALL, model=None, on="openrouter/a/small"):
        program = machine.bin / "stand-in"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        payer = Payer(auth="login", program=str(program), environment={"GPTME_MODEL": on})
        return GptmeCli().complete(call, model, payer, machine.environ)

    return complete


def test_the_chosen_model_decides_the_provider_and_not_another_key_in_the_shell(write):
    write("config.toml", '[models]\ndefault = "anthropic/claude-opus-4-5"\n')
    write("credentials.toml", '[providers]\nanthropic = "made-up"\n')
    chosen = route.route({"OPENAI_API_KEY": "made-up"}, None)
    assert (chosen.provider, chosen.account, chosen.keys) == ("anthropic", "key", {})
    chosen = route.route({"GPTME_MODEL": "groq/x", "GPTME_GROQ_API_KEY": "made-up"}, None)
    assert (chosen.provider, chosen.keys) == ("groq", {"GROQ_API_KEY": fingerprint("made-up")})


def test_a_custom_provider_names_its_own_key_and_endpoint(write):
    custom = '[[providers]]\nname = "lab"\nbase_url = "http://127.0.0.1:1/v1"\napi_key_env = "LAB"\ndefault_model = "m"'
    write("config.local.toml", f'[env]\nMODEL = "lab"\n{custom}\n')
    chosen = payer({"LAB": "made-up"})
    assert (chosen.model, chosen.key_variable, chosen.endpoint) == ("lab/m", "LAB", "http://127.0.0.1:1/v1")


@pytest.mark.parametrize(
    ("environ", "words"), [({}, "no provider"), ({"MODEL": "xai/g", "OPENAI_API_KEY": "made-up"}, "XAI_API_KEY")]
)
def test_with_no_provider_or_no_key_nobody_else_pays(machine, environ, words):
    with pytest.raises(SomtumError, match=words):
        payer(environ)


def test_a_password_in_an_endpoint_is_never_recorded(machine):
    chosen = payer({"MODEL": "local/m", "OPENAI_BASE_URL": "http://me:made-up@127.0.0.1:1/v1"})
    assert "made-up" not in repr(chosen) and chosen.endpoint == "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("model", "reader"),
    [
        ("anthropic/claude-sonnet-4.5", "anthropic/claude-haiku-4.5"),
        ("anthropic/claude-sonnet-4.5@amazon-bedrock", "anthropic/claude-sonnet-4.5@amazon-bedrock"),
        ("mistralai/devstral", "mistralai/devstral"),
    ],
)
def test_at_a_reseller_the_same_vendor_reads_the_session_and_is_named(machine, model, reader):
    chosen = payer({"MODEL": f"openrouter/{model}", "OPENROUTER_API_KEY": "made-up"})
    assert f"The model is openrouter/{reader}." in payers.describe("gptme-cli", chosen)
    assert chosen.route.provider == f"openrouter/{model.partition('/')[0]}"


def test_chatgpt_is_sent_no_limit_and_its_refusal_costs_nothing(stand_in, machine):
    with pytest.raises(BackendError, match="400") as caught:
        stand_in('echo "$@" > ~/arguments; echo "Codex API error 400: no" >&2; exit 1', on="openai-subscription/gpt")
    assert caught.value.usage == Usage() and "--max-tokens" not in (machine.home / "arguments").read_text()


def test_a_local_model_is_called_once_and_a_refusal_costs_nothing(gptme, machine, server):
    environ = machine.environ | {"GPTME_MODEL": "local/mine", "OPENAI_BASE_URL": f"{server.url}/v1"}
    del environ["GPTME_LLM_MAX_RETRIES"]
    payer = GptmeCli().payer(Settings(), environ)
    assert (payer.auth, payer.environment["GPTME_MODEL"]) == ("none", "local/mine") and KEY not in repr(payer)
    server.queue.append(Say("Slow down", status=429))
    with pytest.raises(BackendError, match="Slow down") as caught:
        GptmeCli().complete(CALL, None, payer, environ)
    assert caught.value.usage == Usage() and len(server.requests) == 1 and CALL.prompt in server.requests[0].text


@pytest.mark.parametrize("status", [0, 1])
def test_a_notice_is_no_answer(stand_in, status):
    with pytest.raises(BackendError, match="Please log in"):
        stand_in(f"echo Please log in; exit {status}")


def test_the_text_goes_on_stdin_and_another_model_stays_with_the_provider(stand_in, machine):
    answer = json.dumps({"content": "<think>hm</think> {}", "usage": None})
    completion = stand_in(f"echo \"$@\" > ~/arguments; cat > ~/stdin; echo '{answer}'", model="openai/gpt-5")
    assert (completion.text, completion.usage) == ("{}", None)
    arguments = (machine.home / "arguments").read_text()
    assert "--model=openrouter/openai/gpt-5" in arguments and "secret" not in arguments
    assert (machine.home / "stdin").read_text() == f"{CALL.system}\n\n{CALL.prompt}"


def test_a_hanging_program_is_ended_with_its_child(stand_in, machine):
    with pytest.raises(BackendError, match="no answer") as caught:
        stand_in("sleep 600 & wait", Call(system="", prompt="x", max_output=1, timeout=0.3))
    assert caught.value.usage is None
    machine.wait_until_idle()
