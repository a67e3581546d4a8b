"""Edits that cross, what an edit keeps, and undoing."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from rig.homes import GitShare, Home
from rig.statements import captured, current, typed
from somtum.memory import editing, transaction, write

SHOWN = {"title": "Deploys", "body": "Old", "kind": "other", "tags": (), "files": (), "pinned": False}


def test_two_editors_that_change_different_fields_both_win(project):
    id = typed(project, "Deploys", body="Old").memory.id
    theirs = {"body": "New", "kind": "rule", "tags": ("ops",), "files": ("README.md",), "pinned": True}
    editing.edit(project, id, started_from=SHOWN, **SHOWN | theirs)
    memory = editing.edit(project, id, started_from=SHOWN, **SHOWN | {"title": "Deploying"})
    assert {name: getattr(memory, name) for name in SHOWN} == theirs | {"title": "Deploying"}


def test_two_editors_that_change_one_field_conflict_unless_they_agree(project):
    id = typed(project, "Deploys", body="Old").memory.id
    first = editing.edit(project, id, started_from=SHOWN, body="Theirs")
    with pytest.raises(editing.EditConflictError) as raised:
        editing.edit(project, id, started_from=SHOWN, body="Mine", title="Deploying")
    assert (raised.value.fields, raised.value.current, write.find(project, id)) == (["body"], first, first)
    assert editing.edit(project, id, started_from=SHOWN, body="Theirs", title="Deploying").title == "Deploying"


@pytest.mark.parametrize(
    ("meanwhile", "error"),
    [("edit {} --body New --pin", None), ("edit {} --title Theirs", "title changed"), ("forget {}", "forgotten")],
)
def test_the_editor_keeps_both_changes_or_the_draft(machine, meanwhile, error):
    id = machine.json("remember", "Deploys", "--body", "Old")["id"]
    (script := machine.folder / "editor").write_text(
        f'somtum {meanwhile.format(id)} >/dev/null\nsed s/Deploys/Mine/ "$1" > "$1.new"\ncat "$1.new" > "$1"\n'
    )
    env = {"EDITOR": f"sh {script}"}
    if error:
        assert error in machine.refused("edit", id, env=env)
        assert "title: Mine" in (machine.somtum_home / "edit.yaml").read_text()
    else:
        memory = machine.json("edit", id, env=env)
        assert (memory["title"], memory["body"], memory["pinned"]) == ("Mine", "New", True)


def test_evidence_stays_with_its_wording_and_on_this_machine(machine, project):
    home = Home(machine, "alice", project.root).join(share := GitShare(machine), personal=True)
    said = captured(project, "Staging resets nightly", quote="it gets wiped at zanzibar time").memory
    home.sync()
    assert editing.edit(project, said.id, title="Staging resets nightly.").evidence == said.evidence
    memory = editing.edit(project, said.id, title="Staging resets weekly")
    home.sync()
    assert (memory.evidence, memory.session) == (None, said.session)
    assert [each.evidence for each in home.get(said.id).history] == [said.evidence] * 2
    assert "weekly" in share.text() and "zanzibar" not in share.text()
    assert "zanzibar" in home.cli("show", said.id)


def test_a_wording_keeps_the_date_on_which_it_was_written(project):
    then = datetime.now(UTC) - timedelta(days=9)
    id = captured(project, "Port 1", at=then).memory.id
    written = editing.edit(project, id, title="Port 2").wording.at
    memory = editing.edit(project, id, pinned=True)
    assert (memory.history[0].at, memory.wording.at) == (then, written)
    assert then < written < memory.updated_at


def test_restoring_twice_undoes_no_replacement(project):
    old = typed(project, "Always squash").memory
    new = typed(project, "Never squash", replaces=old.id).memory
    editing.forget(project, [old])
    assert editing.restore(project, old.id) == editing.restore(project, old.id)
    assert current(project) == {"Never squash"}
    assert editing.undo_replacement(project, old.id) == editing.undo_replacement(project, old.id)
    assert (len(current(project)), write.find(project, new.id).conflicts_with) == (2, (old.id,))


def test_undoing_a_replacement_undoes_no_forget(machine):
    id = machine.json("remember", "Wrong")["id"]
    machine.somtum("forget", id)
    assert "nothing to undo" in machine.somtum("restore", id, "--replaced").stdout
    assert machine.json("restore", id, "--forgotten")["deleted_at"] is None


def test_what_was_forgotten_under_a_clock_that_was_ahead_can_be_purged(machine, project):
    ahead = datetime.now(UTC) + timedelta(days=365)
    transaction.save(project, [replace(typed(project, "Wrong").memory, deleted_at=ahead)])
    assert [machine.json("purge", "-y", "--older-than", age)["purged"] for age in ("60d", "0d")] == [0, 1]
