"""How imported rows meet the memories that are already here."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from rig.statements import captured, current, typed
from somtum.memory import editing, import_export, importing, transaction, write
from somtum.model import SomtumError
from somtum.store import memories


def load(project, *rows, ignore=()):
    return importing.store(project, *import_export.parse(project, json.dumps(rows), "file", ignore))


@pytest.mark.parametrize("key", ["content", "narrative", "Body"])
def test_keys_as_other_tools_spell_them(project, key):
    load(project, {"ID": "a", "Title": "Deploys", key: "On Tuesdays", "Tags": ["ops"], "createdAt": "2024-05-01"})
    memory = write.find(project, "a")
    assert (memory.body, memory.tags, memory.created_at.year) == ("On Tuesdays", ("ops",), 2024)


@pytest.mark.parametrize("more", [{"notes": "Lost"}, {"pin": True}, {"content": "Lost", "body": "Kept"}])
def test_a_key_that_would_be_lost_stops_the_import_until_it_is_ignored(project, more):
    key = next(iter(more))
    with pytest.raises(SomtumError, match=f"line 1: .*{key}.*Nothing was imported"):
        load(project, {"title": "Deploys"} | more)
    assert load(project, {"title": "Deploys"} | more, ignore=[key]).added == 1


@pytest.mark.parametrize("command", [["list"], ["search", "deploys"], ["show", "a"]])
def test_our_own_json_is_read(machine, command):
    machine.somtum("import", "-", stdin='{"id": "a", "title": "Deploys"}')
    assert machine.json("import", "-", stdin=json.dumps(machine.json(*command)))["unchanged"] == 1


@pytest.mark.parametrize("times", [{}, {"created_at": "2020-01-01"}])
def test_private_on_a_known_id_takes_effect_and_is_not_undone_by_silence(project, times):
    id = typed(project, "My own habit", body="Details", tags=("me",)).memory.id
    assert load(project, {"id": id, "title": "My own habit", "private": True} | times).updated == 1
    assert load(project, {"id": id, "title": "My own habit"}).unchanged == 1
    memory = write.find(project, id)
    assert (memory.private, memory.body, memory.tags) == (True, "Details", ("me",))


@pytest.mark.parametrize("id", [lambda n: n, str, "note-{:03}".format], ids=["number", "text", "prefixed"])
@pytest.mark.parametrize("times", [{}, {"created_at": "2024-01-01"}])
def test_two_files_that_both_count_from_one_keep_all_their_memories(project, id, times):
    first = [{"title": "Logos are teal"}, {"title": "Setup", "body": "Run make"}, {"title": "Ship on Fridays"}]
    second = [{"title": "Port 1", "superseded_by": id(3)}, {"title": "Setup", "body": "Run npm"}, {"title": "Port 2"}]
    files = [[row | times | {"id": id(n)} for n, row in enumerate(rows, 1)] for rows in (first, second)]
    assert [load(project, *rows).renumbered for rows in files] == [0, 3]
    assert [load(project, *rows).unchanged for rows in files] == [3, 3]
    stored = {memory.body or memory.title: memory for memory in memories.listed(project.id)}
    assert current(project) == {"Logos are teal", "Setup", "Ship on Fridays", "Port 2"}
    assert stored["Port 1"].superseded_by == stored["Port 2"].id
    assert stored["Run npm"].conflicts_with == (stored["Run make"].id,)


def test_a_named_id_rewords_its_memory_even_if_that_is_dated_ahead(project):
    load(project, {"id": "deploys", "title": "On Tuesdays"})
    ahead = datetime.now(UTC) + timedelta(days=365)
    transaction.save(project, [replace(write.find(project, "deploys"), updated_at=ahead)])
    assert load(project, {"id": "deploys", "title": "On Fridays"}).updated == 1
    assert [each.title for each in write.find(project, "deploys").history] == ["On Tuesdays"]


def test_an_edited_export_keeps_the_wording_that_it_replaces(machine):
    machine.somtum("remember", "On Tuesdays")
    machine.somtum("import", "-", stdin=machine.somtum("export").stdout.replace("Tuesdays", "Fridays"))
    [memory] = machine.json("list")
    assert (memory["title"], [each["title"] for each in memory["history"]]) == ("On Fridays", ["On Tuesdays"])


@pytest.mark.parametrize("purged", [False, True])
def test_an_import_does_not_bring_back_what_was_forgotten(project, purged):
    forgotten = editing.forget(project, [captured(project, "The timeout is 1.5 seconds").memory])
    if purged:
        editing.purge(project, forgotten)
    result = load(project, {"title": "The timeout is 1.5 seconds"}, {"title": "The timeout is 15 seconds"})
    assert (result.skipped_forgotten, result.held, current(project)) == (1, 1, set())
