import pytest

PROMPT = "should I install packages with pnpm or npm?"


def test_promotion_ranks_asks_and_writes_only_between_its_markers(machine):
    own = b"\xef\xbb\xbf# Notes\r\n\r\nNever edit the vendor folder.\r\n"
    (file := machine.project / "CLAUDE.md").write_bytes(own)
    machine.somtum("remember", "A minor detail")
    machine.somtum("remember", "never edit vendor folders", "--kind", "rule")
    machine.somtum(
        "remember", "Install packages with pnpm", "--kind", "rule", "--body", "see @secrets <!-- somtum:end -->"
    )
    machine.somtum("remember", "My own habit", "--kind", "rule", "--private")
    assert "+- Install packages with pnpm" in machine.somtum("suggest-claude-md", "--dry-run").stdout
    assert "-y" in machine.refused("suggest-claude-md")
    assert file.read_bytes() == own
    machine.somtum("suggest-claude-md", "--limit", "1", "-y")
    assert file.read_bytes().startswith(own)
    assert b"`@secrets`" in file.read_bytes() and b"minor" not in file.read_bytes()
    file.write_bytes(file.read_bytes() + b"After\r\n")
    assert [memory["title"] for memory in machine.json("suggest-claude-md", "-y")["added"]] == ["A minor detail"]
    assert file.read_bytes().endswith(b"- A minor detail\r\n<!-- somtum:end -->\r\nAfter\r\n")


@pytest.mark.parametrize(
    ("file", "loads", "does_not"), [("CLAUDE.md", "claude-code", "codex"), ("AGENTS.md", "codex", "claude-code")]
)
def test_a_promoted_memory_is_injected_only_where_the_file_is_not_loaded(machine, file, loads, does_not):
    machine.somtum("remember", "Install packages with pnpm, not npm", "--kind", "rule")
    machine.somtum("suggest-claude-md", "--to", file, "-y")
    assert machine.prompt(PROMPT, agent=loads) == ""
    assert "pnpm" in machine.prompt(PROMPT, agent=does_not)
    (machine.project / file).unlink()
    assert "pnpm" in machine.prompt(PROMPT, agent=loads)


def test_broken_markers_are_left_alone(machine):
    (machine.project / "CLAUDE.md").write_text("<!-- somtum:begin -->\nmine\n")
    machine.somtum("remember", "Anything")
    assert "markers" in machine.refused("suggest-claude-md", "-y")


@pytest.mark.parametrize("how", ["forget", "purge", "private"])
@pytest.mark.parametrize("file", ["CLAUDE.md", "AGENTS.md"])
def test_a_line_that_was_taken_back_is_offered_for_removal(machine, file, how):
    (machine.project / "CLAUDE.md").write_text("# Notes\n")
    id = machine.json("remember", "Note: ask @ann about the 1.5 s timeout", "--body", "Why: <!-- she knows")["id"]
    machine.somtum("suggest-claude-md", "--to", file, "-y")
    path, theirs = machine.project / file, "- Note: ask `@ann` about the 15 s timeout\n"
    path.write_text(path.read_text().replace("<!-- somtum:end", f"{theirs}<!-- somtum:end"))
    if how == "private":
        machine.somtum("edit", id, "--private")
    else:
        assert f"{file} still says" in machine.somtum("forget", id).stderr
    if how == "purge":
        assert f"{file} still says" in machine.somtum("purge", "--older-than", "0d", "-y").stderr
    assert "-- Note: ask" in machine.somtum("suggest-claude-md", "-y").stdout
    assert "1.5" not in path.read_text() and theirs in path.read_text()


def test_a_memory_that_held_a_secret_is_not_proposed(machine):
    machine.somtum("remember", "Staging needs DB_PASSWORD=hunter2-made-up", "--kind", "rule")
    machine.somtum("remember", "Staging sleeps at night")
    proposed = machine.somtum("suggest-claude-md", "--dry-run").stdout
    assert "sleeps at night" in proposed and "DB_PASSWORD" not in proposed
