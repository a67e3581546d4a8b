import pytest

from somtum.memory import editing, import_export, importing, markdown, trust
from somtum.store import memories

INSTRUCTIONS = """---
paths: src/**
---
# Shop

@docs/more.md

<!-- Keep this short. -->

## Commands

- Use pnpm, never npm.
  It is in the lock file.
- [x] Reset the database
  - with `make reset`
  - never on staging

Run the tests with:

```sh
- not an item
```

Before a release:

1. Tag it
2. Push it

## Never

* Commit to main

## Ports

| Service | Port |
|---|---|
| api | 8443 |
"""


def load(project, text, name="notes.md"):
    return importing.store(project, *import_export.parse(project, text, name))


def stored(project):
    return {memory.title: memory.body for memory in memories.listed(project.id)}


@pytest.mark.parametrize("name", ["CLAUDE.md", "<stdin>"])
def test_each_item_is_a_private_note_that_keeps_its_meaning(project, name):
    load(project, INSTRUCTIONS, name)
    assert stored(project) == {
        "Use pnpm, never npm. It is in the lock file.": "",
        "Reset the database": "- with `make reset`\n- never on staging",
        "Run the tests with:": "```sh\n- not an item\n```",
        "Before a release: Tag it": "Number 1 in a list of 2.",
        "Before a release: Push it": "Number 2 in a list of 2.",
        "Never: Commit to main": "",
        "Ports": "| Service | Port |\n|---|---|\n| api | 8443 |",
    }
    assert all(memory.private and not trust.is_trusted(memory) for memory in memories.listed(project.id))


def test_importing_a_list_again_undoes_no_edit_and_brings_nothing_back(project):
    load(project, "- Ports start at 8000\n- Logs are in UTC\n")
    by_title = {memory.title: memory for memory in memories.listed(project.id)}
    editing.edit(project, by_title["Ports start at 8000"].id, title="Ports start at 9000")
    editing.forget(project, [by_title["Logs are in UTC"]])
    assert load(project, "- Ports start at 8000\n- Logs are in UTC\n").unchanged == 2
    assert list(stored(project)) == ["Ports start at 9000"]


def test_a_list_pasted_from_a_document_is_a_list(project):
    load(project, "-\xa0One\n\xa0\xa0-\xa0in one\n• Two\n")
    assert stored(project) == {"One": "- in one", "Two": ""}


def test_long_text_is_kept_whole(project):
    words = " ".join(f"word{number}" for number in range(6000))
    load(project, f"- The first sentence. {words}\n")
    parts = dict(sorted(stored(project).items()))
    assert list(parts) == [f"The first sentence. (part {number})" for number in (1, 2, 3)]
    assert " ".join(parts.values()) == f"The first sentence. {words}"


def test_a_private_part_that_spans_items_is_left_out(project):
    load(project, "- Open\n\n<private>\n\n- The safe is behind the clock\n\n</private>\n")
    assert "clock" not in str(stored(project)) and "Open" in stored(project)


def test_the_markdown_export_is_read_back(machine, new_machine):
    body = "  # not a heading\n\n## nor this\n\n```\na · b \\ [c] <d>\n```\n\n> not a quote"
    machine.somtum("remember", "<b>A · b</b>", "--body", f"x\n{body}", "--tag", "v1.2", "--file", "Makefile", "--pin")
    machine.somtum("remember", "Mine", "--private", "--global", "--command", "npm install", "--kind", "rule")
    machine.somtum("export", "--output", file := machine.folder / "out.md")
    assert machine.json("import", file)["unchanged"] == 2
    (other := new_machine("other")).somtum("import", file)
    fields = ("id", "kind", "title", "body", "files", "tags", "commands", "pinned", "private", "scope")
    there, here = ({m["id"]: [m[name] for name in fields] for m in each.json("export")} for each in (other, machine))
    assert there == here


def test_an_edited_export_rewords_and_an_old_one_undoes_nothing(project):
    load(project, '{"id": "abc", "title": "Port 1"}', "file")
    old = markdown.written("shop", memories.listed(project.id))
    assert load(project, old.replace("Port 1", "Port 2")).updated == 1
    assert load(project, old).unchanged == 1 and list(stored(project)) == ["Port 2"]


def test_an_export_without_labels_is_read_as_private(project):
    load(
        project,
        "# Memories of shop\n\n## Use pnpm\n\nrule · 2026-05-01 · abc · src/a.py · tools\n\nAlways.\n\n> use pnpm\n",
    )
    [memory] = memories.listed(project.id)
    assert (memory.files, memory.tags, memory.body, memory.private) == (("src/a.py",), ("tools",), "Always.", True)
    assert memory.evidence.quote == "use pnpm" and not trust.is_instruction(memory)


def test_an_export_without_labels_takes_no_shared_memory_out_of_sync(project):
    load(project, '{"id": "abc", "title": "Use pnpm"}', "file")
    assert load(project, "# Memories of shop\n\n## Use pnpm\n\nother · 2026-05-01 · abc\n").unchanged == 1
    assert not memories.get(project.id, "abc").private


def test_promoted_lines_are_not_imported_twice(machine):
    machine.somtum("remember", "Use pnpm", "--kind", "rule")
    machine.somtum("suggest-claude-md", "-y")
    with (machine.project / "CLAUDE.md").open("a") as file:
        file.write("\n- Logs are in UTC\n")
    assert machine.json("import", "CLAUDE.md")["added"] == 1


def test_a_list_between_two_horizontal_rules_is_no_front_matter(project):
    load(project, "---\n# Deploys\n- Deploy on Tuesdays\n\n---\n- Lint first\n", "notes.md")
    assert set(stored(project)) == {"Deploy on Tuesdays", "Lint first"}
