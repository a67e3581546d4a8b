"""What holds for every command."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lst"], "Did you mean list?"),
        (["remember", "two", "words"], "). Try: somtum remember --help"),
        (["purge", "--older-than", "3m", "-y"], "neither a duration"),
        (["list", "-n", "9" * 30], "range"),
        (["export", "-o", "README.md/out.json"], "README.md"),
    ],
)
def test_a_mistake_gets_its_cause(machine, arguments, cause):
    assert cause in machine.refused(*arguments)


def test_a_deleted_working_directory_is_named(machine):
    done = machine.run("sh", "-c", "mkdir gone; cd gone; rm -r ../gone; somtum list", check=False)
    assert done.returncode == 1 and "working directory no longer exists" in done.stderr


def test_a_missing_editor_comes_with_a_way_out(machine):
    assert "$EDITOR" in machine.refused("edit", machine.json("remember", "Use pnpm")["id"], env={"EDITOR": "absent"})


def test_hook_has_a_short_help_too(machine):
    assert "Usage: somtum hook" in machine.somtum("hook", "-h").stdout


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("somtum sug", "plain,suggest-claude-md"),
        ("somtum config set injection.s", "plain,injection.show_budget"),
        ("somtum init --agent cl", "plain,claude-code"),
        ("somtum init --backend lo", "plain,local"),
        ("somtum remember x --file RE", "file,RE"),
    ],
)
def test_completion(machine, words, offered):
    asked = {"_SOMTUM_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert machine.somtum(env=asked).stdout.split() == [offered]


def test_init_says_when_the_key_that_would_pay_is_missing(machine):
    assert "ANTHROPIC_API_KEY is not set" in machine.somtum("init", "-y", "--backend", "anthropic").stdout


def test_one_agents_broken_settings_do_not_keep_somtum_in_the_others(machine):
    machine.somtum("init", "-y", "--backend", "local", "--agent", "claude-code", "--agent", "gptme")
    assert "Nothing to change" in machine.somtum("init", "-y", "--agent", "gptme").stdout
    (machine.home / ".claude/settings.json").write_text("\n\n{,}")
    assert "line 3" in machine.refused("uninstall")
    assert not (machine.home / ".config/gptme/somtum").exists()
