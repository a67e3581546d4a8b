"""Folders, globs, commands and errors; and what else lets a memory reach the agent."""

import threading
import time

import pytest

from rig.sessions import Session
from somtum.memory import branches, cues
from somtum.model import Turn
from somtum.runtime import dispatch
from somtum.search import loading

pytestmark = pytest.mark.usefixtures("no_brief")
FACT = "Mind the gap"


def ran(hooks, command, output="", *, failed=False, **fields):
    fields |= {"error": output} if failed else {"tool_response": {"stdout": output}}
    event = "PostToolUseFailure" if failed else "PostToolUse"
    return hooks.added(event, tool_name="Bash", tool_input={"command": command}, **fields)


@pytest.mark.parametrize(
    ("cue", "hit", "miss"),
    [
        ("src/api/", "src/api/v1/users.py", "src/apiary.py"),
        ("*.sql", "db/up/001.sql", "db/sql.py"),
        ("src/**/*.test.ts", "src/a/b.test.ts", "lib/a/b.test.ts"),
        ("app/[id].tsx", "app/[id].tsx", "app/i.tsx"),
    ],
)
def test_a_folder_or_a_glob_takes_its_files_in(machine, hooks, cue, hit, miss):
    machine.commit({hit: "", miss: ""})
    machine.somtum("remember", FACT, "--file", cue)
    for name, comes in ((miss, False), (hit, True)):
        added = hooks.added("PreToolUse", tool_name="Read", tool_input={"file_path": str(machine.project / name)})
        assert (FACT in added) == comes and "since" not in added


@pytest.mark.parametrize(
    ("command", "comes"),
    [
        ("npm install lodash", True),
        ("cd web && CI=1 sudo /usr/bin/npm  install", True),
        ("bash -lc 'npm install'", True),
        ("npm --prefix web install", True),
        ("npm --silent install", True),
        ("npm --prefix=web --loglevel warn install", True),
        (r"C:\node\npm.cmd install", True),
        ("mise exec -- npm install", True),
        ("echo npm install", False),
        ("npm run install", False),
        ("pnpm install", False),
        ("npm install-test", False),
        ('git commit -m "run npm install"', False),
        ("cat > notes <<'EOF'\nnpm install\nEOF", False),
    ],
)
def test_a_command_cue_matches_what_is_run(machine, hooks, command, comes):
    machine.somtum("remember", FACT, "--command", "npm install")
    assert (FACT in ran(hooks, command)) == comes


@pytest.mark.parametrize(
    ("command", "comes"),
    [
        ("cd db && cat up.sql", True),
        ("git diff main -- db/up.sql | head", True),
        ("echo x >>db/up.sql", True),
        ("grep -n id ./db/up.sql", True),
        ("cd db && cat ../README.md", False),
        ('git commit -m "change db/up.sql"', False),
    ],
)
def test_a_file_that_a_command_names_is_a_cue(machine, store, hooks, command, comes):
    machine.commit({"db/up.sql": ""})
    store(FACT, files=("db",))
    assert (FACT in ran(hooks, command)) == comes


def test_a_long_session_keeps_room_for_the_fix_of_an_error(machine, store, hooks):
    machine.configure("injection: {context_tokens: 800}")
    store(*({"title": f"Job {n} is slow", "commands": (f"make job{n}",)} for n in range(40)))
    store({"title": FACT, "body": "Run make db", "errors": ("ECONNREFUSED",)})
    assert [bool(ran(hooks, f"make job{n}")) for n in range(40)][::39] == [True, False]
    assert "Run make db" in ran(hooks, "make", "ECONNREFUSED", failed=True)


def test_a_command_brings_each_memory_that_names_it(store, hooks):
    store("Sign it", "Lint first", commands=("git commit",))
    assert ran(hooks, "git commit -m x").count("\n- [") == 2


def test_an_error_brings_the_body_but_not_from_a_file_that_names_it(store, hooks):
    store({"title": FACT, "body": "Run make db", "errors": ("econnrefused 127.0.0.1:5433",)})
    output = "ok\n" * 9000 + "Error: connect \x1b[31mECONNREFUSED\x1b[0m  127.0.0.1:5433\n"
    assert ran(hooks, "cat log", output) == ran(hooks, "make", "ECONNREFUSED 127.0.0.1:80", failed=True) == ""
    assert "Run make db" in ran(hooks, "make", output, failed=True)
    assert "Run make db" in ran(hooks, "make | tail", output, session="piped")


@pytest.mark.parametrize(
    ("title", "command", "output"),
    [
        ("Always use pnpm, never npm", "npm install", ""),
        ("Run `make proto` twice", "make proto", ""),
        ("ECONNREFUSED means that the tunnel is down", "make", "connect ECONNREFUSED ::1:80"),
        ('Clear the cache on "cannot find module left-pad"', "make", "Error: Cannot find module left-pad"),
        ("The schema in db/schema.rb is generated", "cat db/schema.rb", ""),
    ],
)
def test_a_memory_without_cues_gets_them_from_its_text(store, hooks, title, command, output):
    store(title, embed=False)  # As if it had been stored before there were cues.
    assert title in ran(hooks, command, output)


def test_a_failure_or_the_agents_prose_is_matched_by_words(machine, store, hooks):
    store(title := "The kiosk printer jams on glossy paper")
    assert title in ran(hooks, "make", "error: kiosk printer jams", failed=True)
    session = Session(machine).agent("Let me see why the kiosk printer jams.")
    assert title in ran(hooks, "make", session=session.id, transcript_path=str(session.path))


def test_only_specific_cues_that_the_session_shows_pass_the_check():
    turn = Turn(key="1", at=0, kind="result", text="Error: exit code 1\nport is  in use", command="cd a && git push -f")
    proposed = ["git", "git push", "git pull"], ["Error", "exit code 1", "Port is in use", "disk full"]
    assert cues.checked(*proposed, [turn]) == (("git push",), ("Port is in use",))


def test_a_typo_is_tolerated(either, store, titles):
    store(title := "Commit messages are written in the imperative", "The billing export runs nightly")
    assert titles("comit this") == titles("commit this") == [title]
    assert titles("the biling exoprt") == ["The billing export runs nightly"]


def test_a_hook_near_its_deadline_answers_by_words(model, machine, store, monkeypatch):
    store(title := "The billing export runs nightly")
    monkeypatch.setattr(loading, "_loaded", [])
    monkeypatch.setattr(loading, "_load", lambda model: threading.Event().wait(5))
    payload = {"session_id": "s", "cwd": str(machine.project), "hook_event_name": "UserPromptSubmit"}
    assert title in str(dispatch.handle("claude-code", payload | {"prompt": "billing export"}, time.monotonic() + 4))


@pytest.mark.parametrize(
    ("title", "everywhere"),
    [
        ("Docker needs sudo on this machine", True),
        ("pytest hangs unless stdin is closed", True),
        ("Port 5000 is taken by AirPlay", True),
        ("gh is not authenticated", True),
        ("The JDK is in /opt/java", True),
        ("The API listens on port 5000", False),
        ("The tests now need vitest", False),
        ("Invoices are rounded half even", False),
        ("scripts/setup.sh fails on macOS", False),
    ],
)
def test_facts_about_the_machine_or_the_tools_hold_on_every_branch(title, everywhere):
    assert branches.holds_everywhere("learning", title, ()) == everywhere


def test_search_finds_another_branchs_memory_and_marks_it(machine, hooks):
    machine.git("checkout", "-qb", "side")
    machine.commit({"a.py": ""})
    for title in ("Invoices are rounded half even", "Docker needs sudo on this machine"):
        machine.somtum("remember", title)
    machine.git("checkout", "-q", "main")
    assert hooks.prompt("how are invoices rounded?") == "" and "sudo" in hooks.prompt("does docker need sudo?")
    assert [each["status"] for each in machine.json("search", "invoices")] == ["other_branch"]
