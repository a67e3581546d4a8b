import re


def test_the_demo_shows_what_somtum_is_for_and_leaves_nothing(machine):
    printed = machine.somtum("demo").stdout
    start, _, rule, error, handoff, search, cost = (" ".join(each.split()) for each in re.split(r"\n\n\d\. ", printed))
    assert "examples" in start and "Always use pnpm" in rule and "docker compose up -d db" in error
    assert "Add a discount" in handoff and "claude --resume 3beefed3" in search
    assert "Files read" in cost and "start a new session after a break" in cost
    machine.wait_until_idle()
    assert not machine.somtum_home.exists() and not list((machine.folder / "tmp").iterdir())


def test_the_examples_cover_all_three_agents(machine):
    machine.somtum("demo", "--keep", kept := machine.folder / "with space")
    remembered = machine.json("list", cwd=kept / "shop", env={"SOMTUM_HOME": str(kept / "somtum")})
    assert {memory["agent"] for memory in remembered} == {"claude-code", "codex", "gptme"}
