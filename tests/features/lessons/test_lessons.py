import os
import re

import pytest

from rig.stream import Stream
from somtum import Finding, PromptSubmit, ToolResult, registry
from somtum.features.lessons import library, parsing, plugin, reports, selection
from somtum.runtime import injection
from somtum.store import ledger
from somtum.text import tokens

PROSE = "Keep each migration small, and run it against a copy of the real data before you release it. "


def names(text):
    return re.findall(r"^Lesson .*?([^/\n]+)\.md:$", text, re.MULTILINE)


def problems(project):
    return {each.path.rpartition("/")[2]: each.problem for each in reports.problems(project)}


def test_scores_are_gptmes(project, lesson):
    lesson("two", "{keywords: [Deploy, stag*g]}")
    lesson("pattern", r"{patterns: ['v\d+\.\d+']}")
    lesson("named", "{}", more="name: blue-green\n")
    lesson("tool", "{tools: [Shell], keywords: [deploy]}")
    lesson("star", "{keywords: ['*', 'deploy*staging']}")
    lesson("retired", "{keywords: [deploy]}", more="status: deprecated\n")
    trial = reports.trial(project, "claude-code", "reDEPLOY V2.1 to staging, blue green", ["shell"])
    scores = [(each.title, each.score) for each in trial.lessons]
    assert scores == [("tool", 3), ("two", 2), ("named", 1.5), ("pattern", 1)]


def test_skills_rules_templates_and_hidden_folders_are_not_lessons(hooks, lesson):
    for name in ("README", "todo", "My-Template", "x/SKILL", ".trash/old", "worktree/copy", "deep/real"):
        lesson(name, "{keywords: [deploy]}")
    lesson("cursor", "{keywords: [deploy]}", more="globs: ['*.py']\n")
    assert names(hooks.prompt("deploy")) == ["real"]


def test_every_usual_folder_is_read_and_the_first_of_one_name_holds(machine, hooks, lesson):
    own = [machine.somtum_home / "lessons", machine.home / ".config/gptme/lessons", machine.home / ".agents/lessons"]
    folders = [*own, *(machine.project / name for name in (".somtum/lessons", "lessons", ".gptme/lessons"))]
    for number, folder in enumerate(folders):
        lesson(f"n{number}", "{keywords: [deploy]}", folder=folder)
        lesson("same", "{keywords: [deploy]}", f"Copy {number}.", folder=folder)
    (folders[-1] / "link.md").symlink_to(folders[-2] / "n4.md")
    text = hooks.prompt("deploy")
    assert sorted(names(text)) == ["n0", "n1", "n2", "n3", "n4", "n5", "same"]
    assert re.findall(r"Copy \d", text) == ["Copy 0"]


def test_the_setting_replaces_the_usual_folders_and_the_agent_adds_its_own(machine, project, lesson):
    lesson("usual", "{keywords: [deploy]}")
    lesson("chosen", "{keywords: [deploy]}", folder=machine.project / "guides")
    lesson("agents", "{keywords: [deploy]}", folder=machine.folder / "extra")
    machine.configure("lessons: {dirs: [guides]}")
    more = (str(machine.folder / "extra"),)
    event = PromptSubmit(agent="claude-code", session="s", directory="", prompt="ok", said="Deploy?", lesson_dirs=more)
    assert names("\n".join(each.text for each in plugin.somtum_prompt_submit(event, project))) == ["chosen", "agents"]


def test_a_lesson_comes_once_and_again_after_a_compaction(hooks, lesson):
    lesson("deploy", "{keywords: [deploy]}")
    assert [names(hooks.prompt("deploy")) for _ in range(2)] == [["deploy"], []]
    hooks.hook("SessionStart", source="compact")
    assert names(hooks.prompt("deploy")) == ["deploy"]


def test_tools_answer_to_gptmes_names_and_output_calls_up_nothing(hooks, lesson):
    for tool in ("shell", "patch", "read", "WebFetch"):
        lesson(tool, f"{{tools: [{tool}]}}")
    lesson("push", "{keywords: [git push]}")
    lesson("output", "{keywords: [rejected]}")
    uses = [
        hooks.used("Bash", {"stdout": "rejected"}, command="git push"),
        hooks.used("Edit", file_path="a.py"),
        hooks.used("Read", file_path="a.py"),
        hooks.used("WebFetch"),
    ]
    assert [names(each["additionalContext"]) for each in uses] == [["shell", "push"], ["patch"], ["read"], ["WebFetch"]]


def test_gptmes_own_tools_keep_their_meaning():
    event = ToolResult(agent="a", session="s", directory="", tool="patch", action="edit")
    assert registry.harness("gptme").lesson_tools(event) == ["patch"]


@pytest.mark.parametrize("variable", ["GPTME_LESSON_BUDGET_TOKENS", "GPTME_LESSONS_TOKEN_BUDGET"])
def test_the_budget_holds_for_the_context_and_drops_the_lowest_scored(machine, project, hooks, lesson, variable):
    machine.configure("lessons: {budget_tokens: 9000}")
    os.environ[variable] = "1000"
    for number in range(8):
        lesson(f"n{number}", f"{{keywords: {list('abcdefgh'[: number + 1])}}}", PROSE * 10)
    lesson("later", "{keywords: [zzz]}", PROSE * 10)
    text = hooks.prompt("abcdefgh")
    assert names(text) == ["n7", "n6", "n5", "n4"]
    assert "4 did not fit" in text
    assert hooks.prompt("zzz") == ""
    assert ledger.totals(project.id)["lessons", "added"].tokens == tokens.count(text) <= 1000
    assert ledger.item_counts(project.id) == {("lessons", False): 4, ("lessons", True): 5}


@pytest.mark.parametrize("value", ["", "0", "-5", "lots", "9" * 5000])
def test_a_variable_that_is_no_budget_is_ignored(project, value):
    os.environ["GPTME_LESSON_BUDGET_TOKENS"] = value
    assert selection.budget(project.settings, "claude-code") == 4000


def test_the_hooks_size_limit_takes_whole_lessons_only(machine, hooks, lesson):
    machine.configure("lessons: {budget_tokens: 50000}")
    lesson("huge", "{keywords: [deploy, now]}", PROSE * 120)
    for name in "abc":
        lesson(name, "{keywords: [deploy]}", PROSE * 40 + "The end.")
    text = hooks.prompt("deploy now")
    assert (names(text), text.count("The end.")) == (["a", "b"], 2)
    assert names(hooks.prompt("deploy now")) == ["c"]


def test_a_running_engine_sees_new_edited_and_removed_lessons_at_once(machine, lesson):
    with Stream(machine) as warm:
        assert warm.prompt("deploy") == ""
        path = lesson("sub/a", "{keywords: [release]}")
        assert names(warm.prompt("release", session="2")) == ["a"]
        lesson("sub/a", "{keywords: [deploy]}", "Reworded.")
        assert "Reworded." in warm.prompt("deploy", session="3")
        path.unlink()
        assert warm.prompt("deploy", session="4") == ""


def test_a_new_process_parses_only_what_changed(project, lesson, monkeypatch):
    lesson("a", "{keywords: [x]}")
    library.load(project)
    library._loaded.clear()
    lesson("b", "{keywords: [x]}")
    parsed, parse = [], parsing.parse
    monkeypatch.setattr(parsing, "parse", lambda text: parsed.append(text) or parse(text))
    assert [entry.name for entry in library.load(project).entries] == ["a.md", "b.md"]
    assert len(parsed) == 1


def test_parsing_that_runs_out_of_time_goes_on_at_the_next_event(project, lesson):
    lesson("a", "{keywords: [x]}")
    assert library.load(project, seconds=-1).entries == []
    assert len(library.load(project).entries) == 1


def test_secrets_reach_neither_the_agent_nor_the_index_and_reset_erases_that(machine, project, hooks, lesson):
    key = "ghp_" + "a1B2" * 9
    lesson("deploy", f"{{keywords: [deploy, {key}]}}", f"Use {key} for Heron.")
    assert "Use [redacted] for Heron." in hooks.prompt("deploy")
    machine.configure("privacy: {redact_patterns: [Heron]}")
    assert "Use [redacted] for [redacted]." in hooks.prompt("deploy", session="2")
    assert key.lower().encode() not in machine.stored_bytes().lower() and "secret" in problems(project)["deploy.md"]
    registry.call("somtum_project_reset", project=project)
    assert list((machine.somtum_home / "lesson-index").iterdir()) == []


def test_a_repositorys_links_cannot_leave_it_but_the_users_own_can(machine, project, hooks, lesson):
    outside = machine.folder / "outside"
    lesson("private", "{keywords: [deploy]}", folder=outside)
    lesson("mine", "{keywords: [deploy]}", folder=machine.folder / "dotfiles")
    shared = lesson("shared", "{keywords: [deploy]}", folder=machine.project / "contrib")
    folder = machine.project / "lessons"
    folder.mkdir()
    links = {"file.md": outside / "private.md", "folder": outside, "loop": folder, "self": "self", "shared.md": shared}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    (machine.project / ".gptme").symlink_to(machine.folder)
    (machine.folder / "lessons").symlink_to(outside)
    (machine.somtum_home / "lessons").symlink_to(machine.folder / "dotfiles")
    assert names(hooks.prompt("deploy")) == ["mine", "shared"]
    assert set(problems(project)) == {"file.md", "folder", "lessons"}


def test_slow_patterns_pipes_and_huge_files_stall_nothing(machine, project, lesson):
    for number in range(30):
        lesson(f"slow{number}", "{patterns: ['(a|aa)+$']}")
    lesson("unrolls", "{patterns: ['((a{999}){999}){999}']}")
    lesson("huge", "{keywords: [aaa]}", "x" * 300_000)
    os.mkfifo(lesson("z", "{patterns: ['a+!']}").with_name("pipe.md"))
    assert names(machine.prompt("a" * 80 + "!")) == ["z"]
    assert set(problems(project)) == {"unrolls.md", "huge.md", "pipe.md", *(f"slow{n}.md" for n in range(30))}


def test_lessons_past_the_limit_are_reported(project, lesson, monkeypatch):
    monkeypatch.setattr(library, "MAX_LESSONS", 2)
    for name in "abcd":
        lesson(name, "{keywords: [x]}")
    assert [each.title for each in reports.listed(project)] == ["a", "b"]
    assert "too many" in problems(project)["c.md"]


def test_a_broken_lesson_is_skipped_and_named_until_it_is_mended(machine, project, hooks, lesson):
    lesson("good", "{keywords: [deploy]}")
    lesson("bad", "{keywords: [deploy")
    assert names(hooks.prompt("deploy")) == ["good"]
    done = machine.somtum("lessons", "check", check=False)
    assert done.returncode == 1 and "bad.md\n  Its front matter, line 3: not valid YAML" in done.stdout
    [finding] = plugin.somtum_doctor(project)
    assert finding.level == "advice" and "bad.md" in finding.message
    lesson("bad", "{keywords: [deploy]}")
    assert plugin.somtum_doctor(project) == [Finding("ok", "lessons", "2 active, none broken.")]
    assert machine.json("lessons", "check") == {"lessons": 2, "problems": []}


def test_list_and_match_show_fates_and_record_nothing(machine, project, lesson):
    assert ".somtum/lessons" in machine.somtum("lessons", "list").stdout
    lesson("small", "{keywords: [deploy]}")
    lesson("large", "{keywords: [deploy], tools: [shell]}", PROSE * 300)
    assert [each["title"] for each in machine.json("lessons", "list")] == ["large", "small"]
    shown = machine.somtum("lessons", "match", "deploy", "--tool", "shell", "--agent", "claude-code").stdout
    assert re.search(r"dropped .*large.md +keyword:deploy, tool:shell\n.* added .*small.md", shown)
    assert ledger.totals(project.id) == {}


def test_switched_off_they_are_not_added(machine, hooks, lesson):
    lesson("deploy", "{keywords: [deploy], tools: [shell]}")
    machine.configure("lessons: {enabled: false}")
    assert (hooks.prompt("deploy"), hooks.used("Bash", command="deploy")) == ("", {})


@pytest.mark.parametrize(("limit", "expected"), [(None, ["b", "a"]), (1, ["b"]), (0, [])])
def test_the_agents_own_cap_on_their_number_holds(project, lesson, limit, expected):
    lesson("a", "{keywords: [deploy]}")
    lesson("b", "{keywords: [deploy, now]}")
    event = PromptSubmit(agent="claude-code", session="s", directory="", prompt="deploy now", lesson_limit=limit)
    assert (
        names(injection.inject(event, project, plugin.somtum_prompt_submit(event, project), None).context) == expected
    )
