import os
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from rig.embedding import with_model
from rig.machine import InProcess
from somtum import registry
from somtum.model import Memory
from somtum.store import memories


@pytest.fixture(scope="session")
def examples():
    return yaml.safe_load(Path(__file__).with_name("examples.yaml").read_text(encoding="utf-8"))


@pytest.fixture
def no_brief(machine):
    """For tests of matching. It holds through each `machine.configure`."""
    write = machine.configure

    def configure(text):
        settings = yaml.safe_load(text) or {}
        write(yaml.safe_dump(settings | {"injection": {"brief_tokens": 0} | settings.get("injection", {})}))

    machine.configure = configure
    configure("")


@pytest.fixture
def model(machine):
    with_model(machine)


@pytest.fixture(params=["no model", "model"])
def either(request, machine):
    """The test runs with and without the embedding model. True with it."""
    return request.param == "model" and bool(with_model(machine))


@pytest.fixture
def store(project):
    """Stores memories, each a title or a dict, as an import would. With `embed=False`, no vectors are made."""

    def save(*given, into=project, embed=True, **fields):
        now = datetime.now(UTC)
        defaults = {"project": into and into.id, "created_at": now, "updated_at": now} | fields
        given = [{"title": each} if isinstance(each, str) else each for each in given]
        made = [
            Memory(**{"id": os.urandom(16).hex()} | defaults | {k: v for k, v in each.items() if k != "prompts"})
            for each in given
        ]
        memories.save(made)
        if embed:
            assert not registry.attempt("somtum_memories_stored", project=into or project)[1]
        return made

    return save


@pytest.fixture
def hooks(machine, project):
    yield InProcess(machine)
    assert "error in somtum.features.recall" not in machine.log()


@pytest.fixture
def titles(hooks, project, no_brief):
    """The titles that a prompt gets in a new session."""

    def ask(prompt):
        ids = re.findall(r"^- \[(\w+)", hooks.prompt(prompt, session=os.urandom(8).hex()), re.MULTILINE)
        return [memories.starting_with(project.id, id, 1)[0].title for id in ids]

    return ask
