import json

import pytest

from somtum.memory import import_export, importing
from somtum.model import SomtumError
from somtum.store import memories

ROWS = [{"id": "a", "title": "Café ข้าว", "body": "x\u2028y"}, {"id": "b", "title": "Café ข้าว"}]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)


def load(project, text):
    return importing.store(project, *import_export.parse(project, text, "file"))


@pytest.mark.parametrize("form", ["json", "jsonl"])
def test_everything_round_trips(machine, new_machine, form):
    machine.commit({"a.py": "a"})
    first = machine.json("remember", "Port 1", "--file", "a.py", "--pin", "--private")["id"]
    machine.somtum("remember", "Port 2", "--replaces", first)
    machine.somtum("remember", "port 2.")
    machine.somtum("remember", "Everywhere", "--global")
    machine.somtum("forget", machine.json("remember", "Purged")["id"])
    machine.somtum("purge", "--older-than", "0d", "-y")
    machine.somtum("forget", machine.json("remember", "Forgotten")["id"])
    machine.somtum("edit", first, "--body", "edited")
    machine.somtum("export", "--include-deleted", "--format", form, "--output", file := machine.folder / "out")
    other = new_machine("other")
    assert other.json("import", file)["added"] == 5
    assert other.json("import", file)["unchanged"] == 5
    exports = [
        [row | {"project": None} for row in each.json("export", "--include-deleted")] for each in (machine, other)
    ]
    assert exports[0] == exports[1]
    assert len(machine.json("export")) == 3


def test_an_old_export_undoes_no_forget(machine):
    id = machine.json("remember", "Wrong")["id"]
    exported = machine.somtum("export").stdout
    machine.somtum("forget", id)
    for text in (exported, json.dumps({"id": id, "title": "Wrong"})):
        machine.somtum("import", "-", stdin=text)
        assert machine.json("list") == []


@pytest.mark.parametrize(
    "text", [LINES, f"\ufeff\r\n{LINES}\n\n".replace("\n", "\r\n"), json.dumps(ROWS, indent=2)], ids=range(3)
)
def test_files_as_people_save_them(machine, text):
    (file := machine.folder / "in").write_bytes(text.encode())
    machine.somtum("import", file)
    assert [(row["id"], row["title"], row["body"]) for row in machine.json("export")] == [
        ("a", "Café ข้าว", "x\u2028y"),
        ("b", "Café ข้าว", ""),
    ]


def test_another_encoding_is_named(machine):
    (file := machine.folder / "in").write_bytes(LINES.encode("utf-16"))
    assert "not UTF-8" in machine.refused("import", file)


def test_the_original_somtums_export(project):
    common = {"project_id": "p", "session_id": "s", "tags": [], "files": [], "git_branch": "main", "embedding": None}
    rows = [
        {"id": "01HZA", "kind": "decision", "title": "Old", "created_at": 1717200000000, "superseded_by": "01HZB"},
        {"id": "01HZB", "kind": "bugfix", "title": "New", "created_at": 1717300000000, "scope": "workspace"},
        {"id": "01HZC", "kind": "learning", "title": "Gone", "deleted_at": 1717400000000, "scope": "global"},
        {"id": "01HZD", "kind": "file_summary", "title": "src/a.ts"},
    ]
    assert load(project, json.dumps([common | row for row in rows])) == importing.Imported(3, 0, 0, 1)
    old, new, gone = (memories.get(project.id, f"01HZ{letter}") for letter in "ABC")
    assert (old.created_at.isoformat(), old.superseded_by) == ("2024-06-01T00:00:00+00:00", "01HZB")
    assert (new.scope, new.branch, gone.scope, gone.deleted_at.year) == ("project", None, "global", 2024)


@pytest.mark.parametrize("in_array", [False, True])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"body": "x"}', "title"),
        (json.dumps({"title": "x" * 301}), "limit is 300"),
        ('{"title": "x", "kind": "vibe"}', "not a kind"),
        ('{"title": "x", "files": "a.py"}', "files"),
        ('{"title": "x", "created_at": "01/02/2024"}', "created_at"),
        ('{"title": "x", "id": "a b"}', "id"),
        ('{"title": x}', "JSON"),
        ("7", "object"),
        ('{"title": ' + "[" * 100_000, "nested"),
    ],
    ids=range(9),
)
def test_a_bad_row_is_named_and_nothing_is_imported(project, row, cause, in_array):
    text = f'[{{"title": "fine"}},\n\n{row}\n]' if in_array else f'{{"title": "fine"}}\n\n{row}\n'
    with pytest.raises(SomtumError, match=f"line 3: .*{cause}"):
        load(project, text)
    assert memories.listed(project.id) == []


def test_markdown_keeps_text_as_text(machine):
    machine.somtum("remember", "<script>x</script>", "--body", "# not a heading\n![a](http://example.invalid)")
    text = machine.somtum("export", "--format", "markdown").stdout
    assert "## \\<script>x\\</script>" in text and "\n\\# not" in text and "!\\[a]" in text
