import json
import sys
import threading

import pytest
from msgspec.structs import replace

from somtum import SomtumError
from somtum.kit import jsonfile
from somtum.runtime import installation
from somtum_claude_code import paths

THEIRS = {
    "model": "opus",
    "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo สวัสดี"}]}], "Stop": []},
    "permissions": {"allow": ["Bash(ls)"]},
}


@pytest.fixture
def setup(claude):
    return installation.setup()


@pytest.fixture
def settings(claude):
    claude.folder.mkdir()
    return claude.folder / "settings.json"


def handlers(settings, event):
    return [each for group in json.loads(settings.read_bytes())["hooks"].get(event, []) for each in group["hooks"]]


def problems(harness, setup):
    found = [finding for finding in harness.check(setup) if finding.level != "ok"]
    assert all(finding.fix for finding in found)
    return " ".join(finding.message for finding in found)


def test_other_entries_and_a_symlink_survive_two_inits_and_uninstall_restores_them(machine, harness, setup, settings):
    original = (json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n").replace("\n", "\r\n").encode()
    (machine.home / "dotfile.json").write_bytes(original)
    settings.symlink_to(machine.home / "dotfile.json")
    setup = replace(setup, outputs=setup.home / "outputs")

    assert harness.install(setup) and harness.installed()
    assert harness.install(setup) == []
    assert [each["type"] for each in handlers(settings, "UserPromptSubmit")] == ["command", "mcp_tool"]
    assert list(json.loads(settings.read_bytes())) == list(THEIRS)

    harness.uninstall(replace(setup, outputs=None))
    assert settings.is_symlink() and settings.read_bytes() == original and not harness.installed()
    assert not (machine.home / ".claude.json").exists()


@pytest.mark.parametrize("before", [None, "{}\n", '{\n  "hooks": {},\n  "permissions": {\n    "allow": []\n  }\n}'])
def test_uninstall_removes_a_file_or_table_only_if_init_created_it(harness, setup, settings, before):
    if before:
        settings.write_text(before)
    harness.install(replace(setup, outputs=setup.home / "outputs"))
    harness.uninstall(setup)
    assert (settings.read_text() if settings.exists() else None) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"model": "opus",}'),
        (".claude/settings.json", '{"hooks": []}'),
        (".claude/settings.json", '{"permissions": {"allow": "all"}}'),
        (".claude.json", '{"mcpServers": 3}'),
    ],
)
def test_a_broken_file_is_named_and_nothing_is_written(machine, harness, setup, settings, name, text):
    (machine.home / name).write_text(text)
    with pytest.raises(SomtumError, match=name):
        harness.install(setup)
    assert [path.read_text() for path in (settings, machine.home / ".claude.json") if path.exists()] == [text]


def test_one_shot_hooks_need_no_server_and_skip_searches_unless_outputs_are_saved(machine, harness, setup, settings):
    harness.install(setup)
    harness.install(replace(setup, resident=False))
    assert not (machine.home / ".claude.json").exists()
    assert "mcp_tool" not in settings.read_text() and "Grep" not in settings.read_text()
    harness.install(replace(setup, resident=False, outputs=setup.home / "outputs"))
    assert "Grep" in settings.read_text()


def test_an_old_claude_code_gets_only_hooks_that_it_knows(machine, harness, setup, settings):
    (machine.bin / "claude").unlink()
    (machine.bin / "claude").write_text("#!/bin/sh\necho '2.1.100 (Claude Code)'\n")
    (machine.bin / "claude").chmod(0o755)
    assert "2.1.118 or later" in " ".join(harness.install(setup))
    assert "mcp_tool" not in settings.read_text()


def test_a_server_of_the_users_own_with_our_name_is_left_alone(machine, harness, setup, settings):
    theirs = '{"mcpServers": {"somtum": {"command": "salad"}}}'
    (machine.home / ".claude.json").write_text(theirs)
    harness.install(setup)
    assert "mcp_tool" not in settings.read_text()
    harness.uninstall(setup)
    assert (machine.home / ".claude.json").read_text() == theirs


def test_doctor_runs_the_installed_command_from_a_path_with_a_space(machine, harness, setup, settings):
    program = machine.home / "My Tools' bin" / "python"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    program.chmod(0o755)
    setup = replace(setup, command=(str(program), *setup.command[1:]))
    harness.install(setup)
    stored = machine.stored_bytes()
    assert problems(harness, setup) == ""
    assert machine.stored_bytes() == stored

    program.unlink()
    assert "hook command fails" in problems(harness, setup) and "server fails" in problems(harness, setup)


def test_doctor_sees_hooks_that_are_out_of_date_or_switched_off(harness, setup, settings):
    setup = replace(setup, resident=False)
    harness.install(setup)
    assert "do not match" in problems(harness, replace(setup, outputs=setup.home / "outputs"))
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"disableAllHooks": True}))
    assert problems(harness, setup) == "All its hooks are switched off."


@pytest.mark.parametrize("command", [("/gone/python",), (sys.executable, "/gone/script.py")])
def test_a_hook_whose_program_is_gone_blocks_no_prompt(claude, harness, setup, command):
    harness.install(replace(setup, command=command, resident=False))
    assert claude.ask("Hello")["result"] == "Done."


def test_what_claude_code_writes_meanwhile_is_kept(machine, harness, setup, monkeypatch):
    state, dumps = machine.home / ".claude.json", jsonfile.dumps
    state.write_text('{"numStartups": 1}')

    def interrupted(path, document):
        if document.get("numStartups") == 1:
            state.write_text('{"numStartups": 2, "projects": {"/new": {}}}')
        return dumps(path, document)

    monkeypatch.setattr(jsonfile, "dumps", interrupted)
    harness.install(setup)
    assert list(json.loads(state.read_text())) == ["numStartups", "projects", "mcpServers"]


def test_init_waits_for_claude_codes_own_lock(machine, harness, setup):
    (lock := machine.home / ".claude.json.lock").mkdir()

    def finish_writing():
        (machine.home / ".claude.json").write_text('{"theirs": true}')
        lock.rmdir()

    (timer := threading.Timer(2, finish_writing)).start()
    harness.install(setup)
    timer.join()
    assert list(json.loads((machine.home / ".claude.json").read_text())) == ["theirs", "mcpServers"]
    assert not lock.exists()


@pytest.mark.parametrize("ending", [" # my memory", "  #x", ";", " "])
def test_uninstall_removes_a_hook_that_has_a_comment(harness, setup, settings, ending):
    harness.install(setup)
    settings.write_text(settings.read_text().replace("|| exit 1", f"|| exit 1{ending}"))
    harness.uninstall(setup)
    assert not settings.exists()


def test_uninstall_does_not_claim_success_over_a_hook_that_it_must_leave(harness, setup, settings):
    harness.install(setup)
    settings.write_text(settings.read_text().replace("|| exit 1", "|| exit 1; my-own-command", 1))
    with pytest.raises(SomtumError, match="by hand"):
        harness.uninstall(setup)
    assert settings.read_text().count("hook claude-code") == 1 and "my-own-command" in settings.read_text()


def test_the_windows_form_needs_no_shell_and_the_real_claude_code_runs_it(
    machine, server, claude, harness, setup, settings, monkeypatch
):
    monkeypatch.setattr("somtum.kit.hook_command.WINDOWS", True)
    setup = replace(setup, resident=False, home=machine.home / "it's my home")
    machine.somtum("remember", "Invoices are rounded half even", env={"SOMTUM_HOME": str(setup.home)})
    harness.install(setup)
    assert handlers(settings, "SessionStart")[0]["command"] == sys.executable and problems(harness, setup) == ""
    claude.ask("how are invoices rounded?")
    assert "half even" in server.requests[-1].text
    harness.uninstall(setup)
    assert not settings.exists()


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("project/.claude/settings.json", "disableAllHooks"),
        ("project/.claude/settings.local.json", "disableAllHooks"),
        ("managed.json", "disableAllHooks"),
        ("managed.json", "allowManagedHooksOnly"),
    ],
)
def test_doctor_sees_a_projects_or_an_administrators_switch(machine, harness, setup, monkeypatch, name, key):
    monkeypatch.setattr(paths, "managed_settings", lambda: [machine.folder / "managed.json"])
    monkeypatch.chdir(machine.project)
    harness.install(setup := replace(setup, resident=False))
    (file := machine.folder / name).parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({key: True}))
    assert problems(harness, setup) == f"All its hooks are switched off by {file}."


def test_on_windows_the_status_line_suits_git_bash_and_powershell(harness, setup, settings, monkeypatch):
    monkeypatch.setattr("somtum.kit.hook_command.WINDOWS", True)
    command = (r"C:\Users\ann\somtum\python.exe", *setup.command[1:])
    harness.install(replace(setup, command=command, resident=False, statusline=True))
    written = json.loads(settings.read_text())["statusLine"]["command"]
    assert written == "C:/Users/ann/somtum/python.exe -P -m somtum statusline"
