import json
import signal
import subprocess
import sys

import pytest

from rig.machine import SOMTUM, wait_for
from rig.model_server import Say
from rig.sessions import answer, fact, is_extraction
from rig.terminal import Terminal
from somtum_codex.arguments import Launch

PIN = "Ship only with make release"
FACT = "The invoice queue runs on Redis streams"


def stand_in(machine, code):
    (machine.bin / "codex").write_text(f"#!{sys.executable}\nimport json, os, signal, sys, time\n{code}\n")
    (machine.bin / "codex").chmod(0o755)


@pytest.fixture
def pinned(codex, machine):
    machine.somtum("remember", PIN, "--pin")


@pytest.mark.parametrize("arguments", [["--help"], ["login", "--", "-h", "", "ข้าว 'x'"], ["-C", "a", "--version"]])
def test_arguments_streams_and_status_pass_through(machine, arguments):
    stand_in(machine, "print(json.dumps([sys.argv[1:], input()])); sys.exit(7)")
    done = machine.somtum("codex", *arguments, stdin="piped\n", check=False)
    assert (json.loads(done.stdout), done.stderr, done.returncode) == ([arguments, "piped"], "", 7)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_codex_and_ends_the_wrapper_in_the_same_way(machine, number):
    stand_in(machine, "signal.signal(signal.SIGINT, signal.SIG_DFL); print(flush=True); time.sleep(600)")
    options = {"env": machine.environ, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([SOMTUM, "codex", "login"], **options) as wrapper:
        wrapper.stdout.readline()
        wrapper.send_signal(number)
        assert wrapper.wait(60) == -number
    machine.wait_until_idle()


def test_control_c_at_a_terminal_reaches_codex_once(machine):
    counting = "seen = []; signal.signal(2, lambda *_: (seen.append(1), os.write(1, b'hit')))"
    # A signal that came just before a blocking read would not be handled until that returned.
    waiting = "[time.sleep(0.01) for _ in iter(lambda: bool(seen), True)]; time.sleep(0.5)"
    stand_in(machine, f"{counting}; print('ready', os.isatty(0), flush=True); {waiting}; print('seen', len(seen), '.')")
    with Terminal(machine, SOMTUM, "codex", "login") as terminal:
        terminal.wait_for("readyTrue")
        terminal.type("\x03")
        assert terminal.wait_for(r"seen(\d+)\.")[1] == "1"


def test_without_codex_the_error_says_how_to_get_it(machine):
    assert "npm install" in machine.refused("codex")


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("", "new"),
        ("-m login hello", "new"),
        ("-- login", "new"),
        ("-c a=b exec --json -", "new"),
        ("exec -C x resume --last", "old"),
        ("fork", "old"),
        ("mcp list", None),
        ("exec -h", None),
    ],
)
def test_a_command_line_is_understood(line, kind):
    launch = Launch(line.split())
    assert (launch.is_session, launch.is_new_session) == (kind is not None, kind == "new")


def test_before_approval_it_gives_context_captures_and_says_the_cost(codex, machine, server, pinned):
    machine.configure("extraction: {min_new_tokens: 0}")
    machine.somtum("init", "--agent", "codex", "-y")
    codex.config.write_text('developer_instructions = "Be \\"terse\\"."\n' + codex.config.read_text())
    server.queue = [Say(f"{FACT}.", input=1200, cache_read=300, output=34), answer(fact(FACT, FACT))]
    done = machine.somtum("codex", "exec", "Pick a queue")
    assert done.stdout == f"{FACT}.\n"
    assert done.stderr.splitlines()[-1].startswith("somtum: 1 request, 1,534 tokens (300 cached), $0.00")
    request, extraction = server.requests
    assert 'Be "terse".' in request.text and request.text.count(PIN) == 1
    assert is_extraction(extraction) and PIN not in extraction.text.rpartition("<somtum-digest>")[2]
    assert FACT in [memory["title"] for memory in machine.json("list")]
    assert machine.json("stats")["ledger"]["injected"]["prompts"] == 1
    (session,) = machine.json("sessions")
    assert PIN in machine.somtum("sessions", session["id"]).stdout


@pytest.mark.parametrize(
    "flags",
    [
        ["-c", 'developer_instructions="Mine"', "exec"],
        ["exec", "--config=developer_instructions=Mine", "-c", "notify=[]"],
        ["exec", "-p", "work"],
    ],
)
def test_instructions_from_a_flag_or_a_profile_are_kept(codex, machine, server, pinned, flags):
    (codex.home / "work.config.toml").write_text('developer_instructions = "Mine"')
    machine.somtum("codex", *flags, "hello")
    assert "Mine\n\n<somtum-pins" in server.requests[0].text


def test_a_trusted_projects_instructions_outrank_a_profiles(codex, machine, server, pinned):
    machine.commit({".codex/config.toml": 'developer_instructions = "Ours"'})
    (codex.home / "work.config.toml").write_text('developer_instructions = "Mine"')
    codex.config.write_text(codex.config.read_text() + f'[projects."{machine.project}"]\ntrust_level = "trusted"\n')
    machine.somtum("codex", "exec", "-p", "work", "hello")
    assert "Ours\n\n<somtum-pins" in server.requests[0].text


@pytest.mark.parametrize("approved", ["before", "during"])
def test_hooks_do_not_add_or_meter_the_start_up_text_again(codex, machine, server, pinned, approved):
    machine.somtum("init", "--agent", "codex", "--backend", "local", "--one-shot", "-y")
    unapproved = codex.config.read_text()
    codex.trust()
    if approved == "during":  # As on Codex's first screen, after the wrapper has looked.
        real, saved = (machine.bin / "codex").resolve(), codex.config.rename(machine.folder / "approved.toml")
        codex.config.write_text(unapproved)
        (machine.bin / "codex").unlink()
        approve = f"'exec' in sys.argv and os.replace('{saved}', '{codex.config}')"
        stand_in(machine, f"{approve}; os.execv('{real}', sys.argv)")
    done = machine.somtum("codex", "exec", "How do we ship with make release?")
    assert "hook: UserPromptSubmit" in done.stderr
    assert server.requests[0].text.count(PIN) == 1
    assert machine.json("stats")["ledger"]["injected"]["prompts"] == 1


def test_a_disabled_launch_is_marked_and_another_one_is_not(codex, machine, server, pinned):
    def run_another_meanwhile(seen):
        server.script = lambda seen: "Done."
        codex.ask("another")
        wait_for(lambda: len(codex.rollouts()) == 2)
        return "Done."

    server.script = run_another_meanwhile
    machine.somtum("codex", "exec", "private", env={"SOMTUM_DISABLE": "1"})
    assert PIN not in server.requests[0].text
    assert sorted(session["state"] for session in machine.json("sessions")) == ["disabled", "not_backfilled"]
