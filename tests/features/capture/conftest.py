import json

import pytest
from click.testing import CliRunner

from rig.sessions import use_server
from somtum.cli.main import somtum


@pytest.fixture
def paid(machine, project, server):
    """The project, extracting through the scripted server."""
    use_server(machine, server)
    return project


@pytest.fixture
def cli(machine, project):
    """Runs a command in this process. With --json, the result is parsed."""

    def run(*arguments):
        result = CliRunner().invoke(somtum, ["-C", str(machine.project), *map(str, arguments)], catch_exceptions=False)
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run
