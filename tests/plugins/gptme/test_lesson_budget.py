"""Somtum's lesson budget inside the real gptme."""

import re

import pytest

from rig.gptme import COMPLETE, block
from somtum.text import tokens

FILLER = "Check the output of each step before you start the next one, and write down what you saw. " * 27
MANY = {"GPTME_LESSONS_MAX_SESSION": "500"}


def write(path, match, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\n{match}\n---\n# {path.stem}\n\n{body}\n")


@pytest.fixture
def lessons(set_up, machine, server):
    """162 lessons that all match. Every ninth matches twice."""
    for number in range(162):
        keywords = "[migration, schema]" if number % 9 == 0 else "[migration]"
        write(set_up.folder / f"lessons/l{number}.md", f"match: {{keywords: {keywords}}}", f"MARK{number}. {FILLER}")
    server.script = lambda seen: COMPLETE


def marks(step):
    return [int(number) for number in re.findall(r"MARK(\d+)\.", step.text)]


@pytest.mark.parametrize(("variable", "budget"), [(None, 50_000), ("2000", 2000)])
def test_the_model_gets_the_best_lessons_that_fit(set_up, lessons, server, variable, budget):
    assert sum(tokens.count(path.read_text()) for path in set_up.folder.glob("lessons/*")) > 89_000
    server.queue.append(block("shell", "ls"))
    set_up.ask(
        ["Plan the schema migration", "More on the migration"], env=MANY | {"GPTME_LESSON_BUDGET_TOKENS": variable}
    )
    last = set_up.steps()[-1]
    given, best = marks(last), set(range(0, 162, 9))
    received = tokens.count("".join(re.findall(r"<somtum-lessons.*?</somtum-lessons>\n", last.text, re.DOTALL)))
    print(f"{len(given)} lessons, {received:,} tokens")
    assert budget / 2 < received <= budget and "# Relevant Lessons" not in last.text
    assert len(given) == len(set(given)) and (best <= set(given) or set(given) <= best)


def test_skills_and_every_way_of_matching_still_work_and_so_does_gptmes_cap(set_up, lessons, machine, server):
    project, extra = machine.project, machine.folder / "extra"
    (project / "gptme.toml").write_text('[lessons]\ndirs = ["notes"]\n')
    write(project / "notes/said.md", "match: {keywords: [rebase]}", "BY-PROSE")
    write(extra / "tool.md", "match: {tools: [shell]}", "BY-TOOL")
    write(project / "skills/release-notes/SKILL.md", "name: release-notes\ndescription: Notes", "BY-SKILL")
    write(project / "lessons/tidy/SKILL.md", "name: tidy-up\ndescription: Tidy", "BY-NAME")
    server.queue.append("I will rebase.\n" + block("shell", "ls"))
    prompts = ["Write the release notes, and tidy up", "Plan the migration"]
    set_up.ask(prompts, env={"GPTME_LESSONS_EXTRA_DIRS": str(extra)})
    counts = [[step.text.count(f"BY-{way}") for way in ("SKILL", "NAME", "PROSE", "TOOL")] for step in set_up.steps()]
    assert counts == [[1, 1, 0, 0], [1, 1, 1, 1], [1, 1, 1, 1]]
    assert len(marks(set_up.steps()[-1])) == 18


def test_gptme_gives_its_own_while_somtum_does_not_and_none_comes_twice_afterwards(set_up, lessons, machine):
    machine.somtum("config", "set", "lessons.enabled", "false")
    set_up.ask("Plan the migration", name="chat")
    machine.somtum("config", "unset", "lessons.enabled")
    set_up.ask("More on the migration", name="chat")
    disabled = set_up.ask("Plan the migration", env={"SOMTUM_DISABLE": "1"})
    for step in set_up.steps():
        assert len(marks(step)) == 20 and "<somtum-lessons" not in step.text
    assert {each["id"]: each["state"] for each in machine.json("sessions")}[disabled.session] == "disabled"
