"""The hook's edge: exit 0 and a valid reply or nothing, whatever happens."""

import json
import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

import somtum
from rig.machine import SOMTUM
from rig.plugins import install_plugin
from rig.stream import Stream
from somtum.config import home

FACT, PROMPT = "Invoices are rounded with bankers rounding", "how are invoices rounded?"


def payload(machine, **fields):
    return json.dumps({"session_id": "s", "cwd": str(machine.project), "hook_event_name": "UserPromptSubmit"} | fields)


def install_prompt_plugin(machine, statement):
    source = f"import somtum, time\n@somtum.hookimpl\ndef somtum_prompt_submit(event):\n    {statement}\n"
    install_plugin(machine, "bad", source)


def assert_silent_and_logged(machine, *arguments, stdin):
    done = machine.somtum("hook", *arguments, stdin=stdin)
    assert (done.stdout, done.stderr) == ("", "")
    assert len(machine.log().splitlines()) == 1
    assert PROMPT not in machine.log()


@pytest.mark.parametrize(
    "stdin", ["", "{", "[]", "null", '{"hook_event_name": 7}', "[" * 100_000, f'"{PROMPT}"'], ids=range(7)
)
def test_broken_stdin(machine, stdin):
    assert_silent_and_logged(machine, "claude-code", stdin=stdin)


@pytest.mark.parametrize("arguments", [[], ["nobody"], ["claude-code", "--wat"], ["--stream", "claude-code", "x"]])
def test_unknown_agent_or_flag(machine, arguments):
    assert_silent_and_logged(machine, *arguments, stdin=payload(machine, prompt=PROMPT))


def test_unknown_event(machine):
    assert_silent_and_logged(machine, "claude-code", stdin=payload(machine, hook_event_name="Teleport"))


@pytest.mark.parametrize(
    ("name", "content"),
    [("config.yaml", "a: [1"), ("config.yaml", "injection: {k: lots}"), ("somtum.db", "junk" * 999)],
    ids=range(3),
)
def test_bad_settings_or_a_corrupt_database(machine, name, content):
    machine.somtum_home.mkdir()
    (machine.somtum_home / name).write_text(content)
    if name == "somtum.db":  # The user is told once.
        assert "somtum repair" in machine.somtum("hook", "claude-code", stdin=payload(machine, prompt=PROMPT)).stdout
        (machine.somtum_home / "hook.log").unlink()
    assert_silent_and_logged(machine, "claude-code", stdin=payload(machine, prompt=PROMPT))


def test_a_home_that_cannot_be_written(machine):
    (machine.folder / "file").touch()
    for event in ("UserPromptSubmit", "SessionEnd"):
        assert machine.hook(event, prompt=PROMPT, env={"SOMTUM_HOME": str(machine.folder / "file/home")}) is None


def test_a_full_disk_adds_nothing(machine):
    machine.somtum("remember", FACT)
    done = machine.run("sh", "-c", "ulimit -f 0; exec somtum hook claude-code", stdin=payload(machine, prompt=PROMPT))
    assert done.stdout == ""
    assert FACT in machine.prompt(PROMPT, session="s")


def test_a_held_write_lock_stalls_no_prompt_and_loses_no_remember(machine):
    machine.somtum("remember", FACT)
    holder = sqlite3.connect(machine.somtum_home / "somtum.db")
    holder.execute("BEGIN IMMEDIATE")
    waiting = subprocess.Popen([SOMTUM, "remember", "Typed while locked"], env=machine.environ, cwd=machine.project)
    assert machine.prompt(PROMPT) == ""
    holder.rollback()
    assert waiting.wait(60) == 0
    assert len(machine.json("list")) == 2
    assert FACT in machine.prompt(PROMPT)


def test_once_in_a_context_and_again_after_a_compaction(machine):
    machine.somtum("remember", FACT)
    with Stream(machine) as warm:
        assert [FACT in warm.prompt(PROMPT) for _ in range(3)] == [True, False, False]
        warm.hook("SessionStart", source="resume")
        assert warm.prompt(PROMPT) == ""
        assert FACT in warm.added("SessionStart", source="compact")
        assert warm.prompt(PROMPT) == ""
    assert machine.git("status", "--porcelain", "--ignored") == ""


def test_a_disabled_session_gets_nothing_even_when_resumed(machine):
    machine.somtum("remember", FACT)
    assert machine.prompt(PROMPT, env={"SOMTUM_DISABLE": "1"}) == ""
    assert machine.prompt(PROMPT) == ""
    assert FACT in machine.prompt(PROMPT, session="other", env={"SOMTUM_DISABLE": "0"})


def test_other_scripts_pass_in_the_c_locale(machine):
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    machine.somtum("remember", "ฐานข้อมูลใช้โพสต์เกรส", env=env)
    done = machine.somtum(
        "hook",
        "claude-code",
        stdin=json.dumps(json.loads(payload(machine, prompt="ฐานข้อมูล")), ensure_ascii=False),
        env=env,
    )
    assert "ฐานข้อมูลใช้โพสต์เกรส" in done.stdout
    assert "ฐานข้อมูลใช้โพสต์เกรส" in machine.somtum("list", env=env).stdout


def test_a_projects_own_modules_are_not_imported(machine):
    machine.commit({"somtum.py": "raise SystemExit(2)", "msgspec.py": "raise SystemExit(2)"})
    machine.somtum("remember", FACT)
    assert FACT in machine.run(*home.command(), "hook", "claude-code", stdin=payload(machine, prompt=PROMPT)).stdout


@pytest.mark.parametrize(
    "misbehaviour", ["raise ValueError(event.prompt)", "print('noise')", "return [42]", "raise SystemExit(2)"]
)
def test_a_bad_plugin_does_not_stop_the_others(machine, misbehaviour):
    install_prompt_plugin(machine, misbehaviour)
    machine.somtum("remember", FACT)
    assert FACT in machine.prompt(PROMPT)
    assert PROMPT not in machine.log()


def test_a_stuck_plugin_is_given_up_on_and_the_next_event_is_served(machine):
    del machine.environ["SOMTUM_HOOK_SECONDS"]
    install_prompt_plugin(machine, "time.sleep(999 * (event.session == 'stuck'))")
    machine.somtum("remember", FACT)
    assert machine.prompt(PROMPT, session="stuck") == ""
    with Stream(machine) as warm:
        assert warm.prompt(PROMPT, session="stuck") == ""
        assert FACT in warm.prompt(PROMPT)
    assert machine.log().count("gave up") == 2


def test_a_stream_answers_every_line_and_sees_changes_at_once(machine):
    with Stream(machine) as warm:
        assert warm.send("not an object") is None
        assert warm.prompt(PROMPT) == ""
        machine.somtum("remember", FACT)
        assert FACT in warm.prompt(PROMPT)
        machine.somtum("config", "set", "injection.enabled", "false")
        assert warm.prompt(PROMPT, session="next") == ""


@pytest.mark.parametrize("upgrade", ["package", "schema"])
def test_a_warm_process_forwards_events_after_an_upgrade(machine, upgrade):
    package = shutil.copytree(Path(somtum.__file__).parent, machine.folder / "site/somtum")
    machine.environ["PYTHONPATH"] = str(package.parent)
    machine.somtum("remember", FACT)
    with Stream(machine) as warm:
        assert "[somtum] added" in warm.prompt(PROMPT)
        module = package / "runtime/injection.py"
        module.write_text(module.read_text().replace("[somtum] added", "[upgraded] added"))
        if upgrade == "package":
            os.utime(package / "runtime/engine.py")
        else:
            (package / "store/migrations/999_later.sql").write_text("CREATE TABLE later (x);\n")
            machine.somtum("list")
        assert "[upgraded] added" in warm.prompt(PROMPT, session="next")


def test_the_log_is_rotated(machine):
    machine.somtum_home.mkdir()
    (machine.somtum_home / "hook.log").write_text("x" * 1_000_001)
    for _ in range(2):
        machine.somtum("hook", "claude-code")
    assert len(machine.log()) < 1000 < (machine.somtum_home / "hook.log.1").stat().st_size
