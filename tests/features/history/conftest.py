import pytest

from somtum.mcp import tools
from somtum.model import Event


@pytest.fixture
def on(machine, project):
    """History is on, and nothing is extracted."""

    def configure(more="", history=""):
        machine.configure(f"extraction: {{enabled: false}}\nhistory: {{enabled: true, {history}}}\n{more}")

    configure()
    return configure


@pytest.fixture
def found(project):
    """The ids of the sessions that a query finds, after indexing."""
    from somtum.features.history import indexing, searching

    def search(query, **options):
        indexing.update(None)
        return [each.session.id for each in searching.search(project, query, **options)]

    return search


@pytest.fixture
def tool(machine, project):
    from somtum.features.history import tool

    def call(agent="claude-code", caller="asker", **arguments):
        tool._looked.clear()
        return tools.call("history", arguments, Event(agent=agent, session=caller, directory=str(machine.project)))

    return call
