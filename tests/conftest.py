import os
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from rig.machine import Machine
from rig.model_server import ModelServer
from somtum import projects
from somtum.store import database

pytest.register_assert_rewrite("somtum.kit.conformance")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_real_home(tmp_path):
    """Even a test that asks for no machine cannot reach the real home, or a real key."""
    with mock.patch.dict(os.environ, {"HOME": str(tmp_path / "nobody"), "PATH": os.defpath}, clear=True):
        yield


@pytest.fixture
def new_machine(tmp_path):
    made = []

    def make(name):
        made.append(Machine(tmp_path / name))
        return made[-1]

    yield make
    for machine in made:
        machine.shut_down()


@pytest.fixture
def machine(new_machine):
    """A throwaway machine with one repository. This process takes on its environment too."""
    machine = new_machine("machine")
    os.environ.update(machine.environ)
    return machine


@pytest.fixture
def project(machine):
    """The machine's project with the store open, for tests that call Somtum's code directly."""
    database.connect()
    yield projects.at(machine.project)
    database.db.close()


@pytest.fixture
def server():
    server = ModelServer()
    yield server
    server.close()
