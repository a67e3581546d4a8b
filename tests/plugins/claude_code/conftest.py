import os

import pytest

from rig.claude import Claude
from somtum import registry


@pytest.fixture
def harness():
    return registry.harness("claude-code")


@pytest.fixture
def claude(machine, server):
    claude = Claude(machine, server)
    os.environ.update(machine.environ)
    return claude
