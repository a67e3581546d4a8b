def test_the_demo_runs_the_real_pipeline_and_leaves_nothing(machine):
    printed = machine.somtum("demo").stdout
    related, _, unrelated = printed.partition("> Should I use npm")[2].partition("> Write a haiku")
    assert "examples" in printed and "Always use pnpm" in related and "nothing is added" in unrelated
    assert "injected context" in printed and "2 prompts" in printed
    machine.wait_until_idle()
    assert not machine.somtum_home.exists() and not list((machine.folder / "tmp").iterdir())


def test_the_examples_cover_all_three_agents(machine):
    machine.somtum("demo", "--keep", kept := machine.folder / "with space")
    remembered = machine.json("list", cwd=kept / "shop", env={"SOMTUM_HOME": str(kept / "somtum")})
    assert {memory["agent"] for memory in remembered} == {"claude-code", "codex", "gptme"}
