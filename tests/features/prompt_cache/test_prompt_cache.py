import os
import time
from unittest import mock

import pytest

from rig.sessions import Session
from somtum import registry
from somtum.features.prompt_cache import questions
from somtum.runtime import worker
from somtum.store import cached_answers, ledger

QUESTION = "What does parse_date in dates.py return?"
ANSWER = "It returns a naive datetime."
SOURCE = "def parse_date(text): ...\n"


@pytest.fixture(autouse=True)
def _files(machine):
    (machine.project / "build").mkdir()
    (machine.project / "build/log.txt").write_text("fine\n")
    machine.commit({"dates.py": SOURCE, "src/other.py": "x = 1\n", ".env": "A=1\n", ".gitignore": "build/\n"})


def asked(machine, question=QUESTION, **options):
    return Session(machine, **options).user(question).read("dates.py", SOURCE)


@pytest.mark.parametrize(
    "prompt",
    [
        QUESTION,
        "how does authentication work in this project",
        "Explain dates.py",
        "Can you explain how `last_seen` is set?",
        "What does test.py do and who calls it?",
        "Where is the retry limit configured?",
        "Does the server support IPv6?",
        "How do I add a migration?",
        "In dates.py, what is the default zone?",
        "dates.py ทำอะไร?",
        "parse_date 返回什么？",
    ],
)
def test_a_self_contained_question_may_be_cached(prompt):
    assert questions.is_self_contained(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        *("yes", "continue", "run the tests", "commit this", "why?", "ok?", "", "/review dates.py?", "dates.py?"),
        *("What does this do?", "What does it return here?", "Why is that in dates.py?", "What about dates.py?"),
        *("And in dates.py?", "What does the function return?", "Explain that again", "What is the second one?"),
        *("What changed in dates.py?", "Are the tests passing?", "What is the latest version of Django?"),
        *("What did you do to dates.py?", "What time is it in Oslo?", "Why does test_dates fail?", "What is next?"),
        *("Can you fix dates.py?", "fix dates.py?", "Explain dates.py and fix the bug", "Do the migration?"),
        *("What does dates.py do? Then delete it.", "What is in [Image #1] of dates.py?", "มันทำอะไร?"),
        "What does dates.py do" + " really" * 200 + "?",
    ],
    ids=lambda prompt: prompt[:40],
)
def test_anything_else_is_never_cached(prompt):
    assert not questions.is_self_contained(prompt)


def test_an_answer_comes_with_its_age_until_its_file_changes(machine, project, hooks):
    assert hooks.prompt(QUESTION, prompt_id="p") == hooks.prompt(QUESTION, prompt_id="p") == ""
    asked(machine).agent("Let me see more:").read("src/other.py", "x = 1").agent(ANSWER).end()
    with mock.patch("time.time", return_value=time.time() + 3 * 86_400):
        text = hooks.prompt(QUESTION + "\n", session="2")
    assert f"Answered 3d ago. Unchanged since: dates.py, src/other.py.\n{ANSWER}\n" in text
    assert hooks.prompt(QUESTION.lower(), session="3") == hooks.prompt("yes", session="3") == ""
    (machine.project / "src/other.py").write_text("x = 2\n")
    assert hooks.prompt(QUESTION, session="4") == ""
    cache = machine.json("stats")["cache"]
    assert (cache["hits"], cache["misses"], cache["hit_rate"]) == (1, 3, 0.25)
    [listed] = machine.json("cache", "list")
    assert (listed["question"], listed["hits"], listed["stale"]) == (QUESTION, 1, "src/other.py changed")


UNSAFE = {
    "read nothing": lambda machine: Session(machine).user(QUESTION).agent(ANSWER),
    "ran a command": lambda machine: asked(machine).ran("pytest").agent(ANSWER),
    "edited": lambda machine: asked(machine).edited("src/other.py").agent(ANSWER),
    "used the web": lambda machine: asked(machine).tool("WebFetch", {"url": "x"}).agent(ANSWER),
    "used a subagent": lambda machine: asked(machine).tool("Agent", {}).agent(ANSWER),
    "missed a file": lambda machine: asked(machine).tool("Read", {"file_path": "x"}, failed=True).agent(ANSWER),
    "read outside": lambda machine: asked(machine).read("../home/.gitconfig", "x").agent(ANSWER),
    "searched outside": lambda machine: asked(machine).ran("grep -r name ~", "x").agent(ANSWER),
    "searched ignored files": lambda machine: asked(machine).ran("grep -r error build", "").agent(ANSWER),
    "read secrets": lambda machine: asked(machine).read(".env", "A=1").agent(ANSWER),
    "never answered": lambda machine: asked(machine).agent("One more.").read("dates.py", SOURCE),
    "asked back": lambda machine: asked(machine).agent("Which overload do you mean?"),
    "was interrupted": lambda machine: asked(machine).agent("It returns").user("[Request interrupted by user]"),
    "was corrected": lambda machine: asked(machine).agent(ANSWER).user("No, that's wrong").agent("Sorry."),
    "had a second prompt": lambda machine: asked(machine, "hello").user(QUESTION).read("dates.py", "").agent(ANSWER),
    "followed a command": lambda machine: (
        Session(machine).user("go").ran("make").agent("Done.").user(QUESTION).read("dates.py", "").agent(ANSWER)
    ),
}


@pytest.mark.parametrize("how", UNSAFE)
def test_nothing_is_cached_from_a_turn_that(machine, project, how):
    UNSAFE[how](machine).end()
    assert cached_answers.listed(project.id) == []


def test_a_turn_under_way_at_a_compaction_is_not_cached(machine, project):
    asked(machine).agent("So far it seems naive.").end(compacting=True)
    assert cached_answers.listed(project.id) == []


def test_a_file_that_changed_before_the_caching_bars_it_even_with_its_old_date(machine, project):
    session, path = asked(machine).agent(ANSWER), machine.project / "dates.py"
    before = path.stat()
    machine.commit({"dates.py": SOURCE.upper()})
    machine.commit({"dates.py": SOURCE.title()})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    session.end()
    assert cached_answers.listed(project.id) == []


def test_a_later_answer_also_rests_on_what_was_read_before_it(machine, hooks):
    first = Session(machine).user("Explain src/other.py").read("src/other.py", "").agent("It sets x.")
    first.user(QUESTION).read("dates.py", SOURCE).agent(ANSWER).user("Thanks. Now tidy up.").ran("make").end()
    assert ANSWER in hooks.prompt(QUESTION)
    (machine.project / "src/other.py").unlink()
    assert hooks.prompt(QUESTION, session="2") == ""


@pytest.mark.parametrize("change", ["echo x > src/new.py", "rm src/other.py", "echo y >> README.md"])
def test_an_answer_that_searched_rests_on_the_whole_tree(machine, hooks, change):
    asked(machine).tool("Grep", {"pattern": "parse_date", "path": str(machine.project)}, "dates.py").agent(ANSWER).end()
    machine.run("sh", "-c", "echo more >> build/log.txt")
    assert ANSWER in hooks.prompt(QUESTION)
    machine.run("sh", "-c", change)
    assert hooks.prompt(QUESTION, session="2") == ""


def test_it_stays_in_its_branch_work_tree_and_folder(machine, hooks):
    asked(machine).agent(ANSWER).end()
    machine.git("worktree", "add", "-q", "--force", machine.folder / "tree", "main")
    assert (
        hooks.prompt(QUESTION, cwd=machine.folder / "tree") == hooks.prompt(QUESTION, cwd=machine.project / "src") == ""
    )
    machine.git("switch", "-q", "-c", "topic")
    assert hooks.prompt(QUESTION) == ""
    machine.git("switch", "-q", "--ignore-other-worktrees", "main")
    assert ANSWER in hooks.prompt(QUESTION)


def test_doubting_a_cached_answer_withdraws_it_for_good(machine, hooks):
    first = asked(machine).agent(ANSWER).end()
    Session(machine).user(QUESTION).agent(ANSWER).user("Are you sure?").end()
    first.end()
    assert hooks.prompt(QUESTION) == ""


@pytest.mark.parametrize("scope", [(), ("--global",)], ids=["project", "global"])
@pytest.mark.parametrize(
    "change",
    [("forget",), ("edit", "--title", "Dates are aware"), ("remember", "Dates are aware", "--replaces")],
    ids=lambda change: change[0],
)
def test_an_answer_goes_when_a_memory_that_it_may_repeat_does(machine, hooks, scope, change):
    id = machine.json("remember", "Dates are naive", *scope)["id"]
    ended, going_on = asked(machine).agent(ANSWER).end(), asked(machine)
    machine.somtum("remember", "Invoices are rounded half to even")
    machine.somtum("edit", id, "--pin")
    assert ANSWER in hooks.prompt(QUESTION)
    machine.somtum(*change, id, *(scope if "remember" in change else ()))
    ended.end()
    going_on.agent(ANSWER).end()
    assert ANSWER not in hooks.prompt(QUESTION, session="2")
    asked(machine).agent("It is aware.").end()
    assert "It is aware." in hooks.prompt(QUESTION, session="3")


def test_a_memory_forgotten_between_the_start_and_the_question_bars_the_answer(machine, project):
    id, session = machine.json("remember", "Dates are naive", "--pin")["id"], Session(machine)
    assert "naive" in str(session.hook("SessionStart", source="startup"))
    machine.somtum("forget", id)
    session.user(QUESTION).read("dates.py", SOURCE).agent(ANSWER).end()
    assert cached_answers.listed(project.id) == []


def test_a_purge_leaves_none_of_a_memorys_text_in_the_cache(machine, project):
    id = machine.json("remember", "The code name is Quokka")["id"]
    asked(machine).agent("It returns the launch date of Quokka.").end()
    assert cached_answers.listed(project.id)
    machine.somtum("forget", id)
    machine.somtum("purge", "--older-than", "0d", "-y")
    assert b"Quokka" not in machine.stored_bytes()


def test_a_long_answer_is_cut_and_secrets_are_removed(machine, hooks):
    key = "ghp_" + "a1B2" * 9
    asked(machine).agent(f"The key is {key}. " + "More. " * 2000).end()
    asked(machine, f"Is {key} in dates.py?").agent("Never.").end()
    text = hooks.prompt(QUESTION)
    assert 5800 < len(text) <= 6000 and "[redacted]" in text and "…\n</somtum-cache>" in text
    assert key.encode() not in machine.stored_bytes()


def test_it_is_bounded_in_entries_and_age(machine, project, hooks):
    machine.configure("cache: {max_entries: 2, max_age_days: 1}")
    for number in range(3):
        asked(machine, f"What is line {number} of dates.py?").agent(ANSWER).end()
    assert [each.question[13] for each in cached_answers.listed(project.id)] == ["2", "1"]
    with mock.patch("time.time", return_value=time.time() + 86_401):
        assert hooks.prompt("What is line 2 of dates.py?") == ""
        worker.run(wait=True)
    assert cached_answers.listed(project.id) == []


@pytest.mark.parametrize("setting", ["cache: {enabled: false}", "privacy: {agents: [codex]}"])
def test_where_it_may_not_be_given_nothing_is_counted(machine, project, hooks, setting):
    asked(machine).agent(ANSWER).end()
    machine.configure(setting)
    assert hooks.prompt(QUESTION) == hooks.prompt("Explain src/other.py") == ""
    assert not [source for source, _ in ledger.totals(project.id) if source == "cache"]


def test_clear_asks_first_and_a_resumed_session_does_not_bring_it_back(machine, project):
    session = asked(machine).agent(ANSWER).end()
    assert "fresh" in machine.somtum("cache", "list").stdout
    assert "add -y" in machine.refused("cache", "clear")
    assert machine.somtum("cache", "clear", "--dry-run").stdout == "Would erase 1 cached answer.\n"
    assert machine.somtum("cache", "clear", "-y").stdout == "Erased 1 cached answer.\n"
    session.end()
    assert cached_answers.listed(project.id) == []
    asked(machine).agent(ANSWER).end()
    assert cached_answers.listed(project.id)
    registry.call("somtum_project_reset", project=project)
    assert cached_answers.listed(project.id) == []
