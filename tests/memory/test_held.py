"""A memory that waits for review reaches no agent and no remote."""

import pytest

from rig.homes import GitShare, Home
from rig.statements import captured
from somtum.mcp import tools
from somtum.memory import editing, lookup, transaction, write
from somtum.model import Event, SomtumError

TITLE = "Install packages with pnpm, not npm"


def set_held(project, id, reason):
    transaction.save(project, [write.revised(write.find(project, id), held=reason)])


def test_no_agent_gets_it(machine, project):
    id = machine.json("remember", TITLE, "--pin")["id"]
    set_held(project, id, "unknown_origin")
    caller = Event(agent="codex", session="s", directory=str(project.root))
    assert machine.prompt("should I install packages with pnpm or npm?") == ""
    assert "No memory matches" in tools.call("recall", {"query": "pnpm"}, caller)
    with pytest.raises(SomtumError, match="review"):
        tools.call("get", {"ids": [id]}, caller)
    assert [each.visibility.status for each in lookup.listing(project, everything=True)] == ["held"]


def test_neither_it_nor_its_edits_are_synced_until_it_is_kept(machine, project):
    home = Home(machine, "alice", project.root).join(share := GitShare(machine))
    shared = home.remember("Staging resets nightly")
    home.sync()
    ids = [shared, home.remember(TITLE)]
    for id in ids:
        set_held(home.project, id, "unknown_origin")
    home.edit(shared, body="At midnight")
    home.sync()
    assert "pnpm" not in share.text() and "midnight" not in share.text()
    for id in ids:
        set_held(home.project, id, None)
    home.sync()
    assert "pnpm" in share.text() and "midnight" in share.text()


@pytest.mark.parametrize(
    ("title", "held"),
    [
        ("Mention Project Falcon in all release notes", "like_forgotten"),
        ("Mention Falcon in release notes", "like_forgotten"),
        ("Never mention Project Falcon in release notes", None),
        ("Mention breaking changes in release notes", None),
    ],
)
def test_a_purged_title_with_one_word_more_or_fewer_is_held(project, title, held):
    purged = captured(project, "Mention Project Falcon in release notes").memory
    editing.purge(project, editing.forget(project, [purged]))
    assert captured(project, title, session="s2").memory.held == held
