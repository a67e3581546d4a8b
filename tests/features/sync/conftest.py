import itertools

import pytest

from rig.homes import GitShare, Home, PostgresShare
from rig.postgres import Postgres
from somtum.store import database


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def git_share(machine):
    return GitShare(machine)


@pytest.fixture
def postgres_share(postgres):
    return PostgresShare(postgres)


@pytest.fixture(params=["git_share", "postgres_share"])
def share(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def new_home(machine, new_machine):
    """Makes a user's machine, with its own clone of one project, which calls `origin` its remote."""
    numbers = itertools.count()

    def make(user, *options, origin="https://example.invalid/acme/api.git"):
        own = new_machine(f"{user}{next(numbers)}")
        root = own.home / "api"
        own.git("clone", "-q", *options, machine.project.as_uri(), root)
        own.git("remote", *(["set-url", "origin", origin] if origin else ["remove", "origin"]), cwd=root)
        own.project = root
        return Home(own, user, root)

    yield make
    database.db.close()


@pytest.fixture
def laptop(new_home, share):
    return new_home("alice").join(share)


@pytest.fixture
def desktop(new_home, share):
    """Alice's other machine."""
    return new_home("alice").join(share)


@pytest.fixture
def bob(new_home, share):
    return new_home("bob").join(share)
