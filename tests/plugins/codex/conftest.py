import pytest

from rig.codex import Codex


@pytest.fixture
def codex(machine, server):
    return Codex(machine, server)
