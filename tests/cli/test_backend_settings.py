"""A model and an endpoint belong to the backend that they were set for."""

import pytest
from click.testing import CliRunner

from somtum import config
from somtum.cli.main import somtum
from somtum.llm import payers

OLD = "http://127.0.0.1:1/v1"
OWN = ("https://api.anthropic.com", "claude-haiku-5-5")


@pytest.fixture
def change(machine, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")

    def run(*commands, everywhere=False):
        for command in commands:
            key, *value = command.split()
            arguments = ["config", "set" if value else "unset", f"extraction.{key}", *value, *["--global"] * everywhere]
            result = CliRunner().invoke(somtum, ["-C", str(machine.project), *arguments], catch_exceptions=False)
        return " ".join(result.output.split())

    return run


def destination(project):
    settings = config.load(project.id)
    to = payers.resolve(settings.extraction.backend, settings)
    return to.payer.endpoint, to.model


@pytest.mark.parametrize("first", [False, True], ids=["set here", "set everywhere"])
@pytest.mark.parametrize("later", [False, True], ids=["changed here", "changed everywhere"])
@pytest.mark.parametrize("backend_first", [False, True])
def test_another_backend_gets_neither_and_the_first_gets_them_back(change, project, first, later, backend_first):
    if backend_first:
        change("backend openai", everywhere=first or later)
    change(f"base_url {OLD}", "model llama", everywhere=first)
    change("backend openai", everywhere=first or later)
    if first or not later or backend_first:
        assert destination(project) == (OLD, "llama")
    change("backend anthropic", everywhere=later)
    assert destination(project) == OWN
    change("backend openai", everywhere=later and first)
    assert destination(project) == (OLD, "llama")


def test_settings_of_the_released_version_keep_to_their_backend(machine, change, project):
    payer = f"payers: {{openai: {{auth: none, endpoint: '{OLD}'}}}}"
    machine.configure(f"extraction: {{backend: openai, base_url: '{OLD}', model: llama}}\n{payer}")
    assert destination(project) == (OLD, "llama")
    assert "base_url was set for openai, so anthropic does not use it" in change("backend anthropic", everywhere=True)
    assert destination(project) == OWN


def test_a_new_model_does_not_bring_back_the_old_endpoint(change, project):
    change("backend openai", f"base_url {OLD}", "backend anthropic", "model claude-sonnet-4-5")
    assert destination(project) == (OWN[0], "claude-sonnet-4-5")


def test_unsetting_a_projects_backend_leaves_its_endpoint_behind(change, project):
    change("backend anthropic", everywhere=True)
    change("backend openai", f"base_url {OLD}", "backend")
    assert destination(project) == OWN


def test_a_model_for_the_agents_does_not_go_to_a_backend_chosen_later(change, project):
    change("backend agent", "model sonnet", "backend anthropic")
    assert destination(project) == OWN
