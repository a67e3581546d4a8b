import json

import pytest
from click.testing import CliRunner

from somtum import projects
from somtum.cli.main import somtum
from somtum.memory import lookup, write


class Folder:
    """A place on the machine, and what a user does there."""

    def __init__(self, machine, path):
        self.machine, self.path = machine, path

    @property
    def project(self):
        return projects.at(self.path)

    def cli(self, *arguments):
        result = CliRunner().invoke(somtum, ["-C", str(self.path), *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    def remember(self, title, **fields):
        statement = write.Statement(**{"title": title, "origin": "typed", "by_user": True} | fields)
        return write.remember(self.project, statement).memory.id

    def titles(self):
        """Of the memories in use."""
        return {each.memory.title for each in lookup.listing(self.project)}

    def point_at(self, name, *, seen=True):
        self.machine.git("remote", "set-url", "origin", f"git@git.invalid:{name}.git", cwd=self.path)
        if seen:
            projects.at(self.path)
        return self


@pytest.fixture
def folder(machine, project):
    return lambda path: Folder(machine, machine.folder / path)


@pytest.fixture
def clone(machine, folder):
    """Makes a clone of the machine's repository, with a remote of this name, that Somtum has seen."""

    def make(name, remote="acme/starter", *, seen=True):
        machine.git("clone", "-q", machine.project, machine.folder / name)
        return folder(name).point_at(remote, seen=seen)

    return make
