"""Routes of the agents that work with any provider."""

import json

import msgspec
import pytest

from somtum import Event, registry
from somtum.kit.routes import same
from somtum.settings import Settings

pytestmark = pytest.mark.parametrize("name", ["pi", "opencode"])
LOGINS = {"pi": ".pi/agent/auth.json", "opencode": ".local/share/opencode/auth.json"}


def route(machine, name, model, **environ):
    event = Event(agent=name, session="s", directory=str(machine.project), model=model)
    found = registry.harness(name).route(environ, event)
    assert b"secret" not in msgspec.json.encode(found)
    return found


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_a_key_or_an_account_makes_another_route_and_a_refreshed_token_does_not(machine, name):
    def stored(**entry):
        write(machine.home / LOGINS[name], json.dumps({"openai": entry}))
        return route(machine, name, "openai/gpt-5.4")

    exported = [route(machine, name, "openai/gpt-5.4", OPENAI_API_KEY=f"secret{n}") for n in (1, 2)]
    logins = [stored(type="oauth", access=f"secret{n}", accountId=id) for n, id in enumerate(("work", "work", "home"))]
    keys = [stored(type="api", key=f"secret{n}") for n in (1, 2)]
    assert same(logins.pop(0), logins[0])
    found = [*exported, *logins, *keys]
    assert [sum(same(one, other) for other in found) for one in found] == [1] * 6
    assert {each.kind for each in found} == {"vendor"}


def test_a_cloud_profile_and_a_resellers_vendor_are_part_of_the_route(machine, name):
    work, home = (route(machine, name, "amazon-bedrock/m", AWS_PROFILE=each) for each in ("work", "home"))
    assert work.kind == "cloud" and not same(work, home)
    assert not same(route(machine, name, "openrouter/anthropic/a"), route(machine, name, "openrouter/openai/b"))


def test_calls_use_the_providers_small_model_but_at_another_address_the_users_own(machine, name):
    def payer():
        backend = registry.backends()[f"{name}-cli"]
        return backend.payer(Settings(), machine.environ | {"ANTHROPIC_API_KEY": "secret"})

    if name == "pi":
        write(machine.home / ".pi/agent/settings.json", '{"defaultProvider": "anthropic", "defaultModel": "big"}')
        file, text = ".pi/agent/models.json", '{"providers": {"anthropic": {"baseUrl": "http://127.0.0.1:1"}}}'
    else:
        recent = '{"recent": [{"providerID": "anthropic", "modelID": "big"}]}'
        write(machine.home / ".local/state/opencode/model.json", recent)
        file = ".config/opencode/opencode.jsonc"
        text = '{"provider": {"anthropic": {"options": {"baseURL": "http://127.0.0.1:1",},}}, // Mine\n}'
    write(machine.bin / name, "#!/bin/sh\n")
    (machine.bin / name).chmod(0o755)
    assert (payer().model, payer().key_variable, payer().endpoint) == ("claude-haiku-4-5", "ANTHROPIC_API_KEY", None)
    write(machine.home / file, text)
    assert (payer().model, payer().route.kind, payer().endpoint) == ("big", "gateway", "http://127.0.0.1:1")
    if name == "opencode":
        write(machine.project / "opencode.json", text.replace(":1", ":2"))
        assert route(machine, name, "anthropic/big").endpoint == "http://127.0.0.1:2"
