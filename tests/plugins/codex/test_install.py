import json
import sys
import tomllib

import pytest
from msgspec.structs import replace

from somtum import Setup, SomtumError
from somtum_codex import Codex

HARNESS = Codex()
THEIR_HOOKS = {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo mine"}]}]}}


@pytest.fixture
def setup(machine):
    return Setup(command=(sys.executable, "-P", "-m", "somtum"), home=machine.somtum_home, resident=True, outputs=None)


def handler_types(codex):
    return {hook["eventName"]: hook["handlerType"] for hook in codex.listed_hooks()}


def problems(setup):
    found = [finding for finding in HARNESS.check(setup) if finding.level != "ok"]
    assert all(finding.fix for finding in found)
    return " ".join(finding.message for finding in found)


@pytest.mark.parametrize(
    "config",
    [
        b"",
        b'model = "m"',
        b'# mine\nmodel = "m"  # why\n\n\n[mcp_servers.other]\ncommand = "x"\n\n[tui]\n\n',
        '\ufeff# ข้าว\r\nmodel = "m"\r\n'.encode(),
        b'mcp_servers.other.command = "x"\n',
        b'mcp_servers = {other = {command = "x"}}\n',
    ],
)
def test_uninstall_restores_both_files_byte_for_byte(codex, setup, config):
    hooks = json.dumps(THEIR_HOOKS, indent=4).encode()
    codex.config.write_bytes(config)
    codex.hooks.write_bytes(hooks)
    assert HARNESS.install(setup) and HARNESS.installed()
    written = codex.config.read_bytes(), codex.hooks.read_bytes()
    entry = tomllib.loads(written[0].decode("utf-8-sig"))["mcp_servers"]["somtum"]
    assert {"SOMTUM_HOME", "SOMTUM_DISABLE"} <= set(entry["env_vars"])
    assert json.loads(written[1])["hooks"]["UserPromptSubmit"][0] == THEIR_HOOKS["hooks"]["UserPromptSubmit"][0]
    assert HARNESS.install(setup) == [] and (codex.config.read_bytes(), codex.hooks.read_bytes()) == written
    assert HARNESS.uninstall(setup) and not HARNESS.installed()
    assert (codex.config.read_bytes(), codex.hooks.read_bytes()) == (config, hooks)


def test_files_that_install_created_go_again(machine, setup):
    HARNESS.install(setup)
    assert len(list((machine.home / ".codex").iterdir())) == 2
    HARNESS.uninstall(setup)
    assert not list((machine.home / ".codex").iterdir())


def test_a_symlink_stays_one(codex, machine, setup):
    codex.config.symlink_to(codex.config.rename(machine.home / "dotfile.toml"))
    HARNESS.install(setup)
    assert codex.config.is_symlink() and "mcp_servers.somtum" in (machine.home / "dotfile.toml").read_text()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hooks.json", "{"),
        ("config.toml", "a = "),
        ("config.toml", "a = 1\rb = 2\r"),
        ("config.toml", "mcp_servers = 1"),
        ("config.toml", '[mcp_servers.somtum]\nargs = ["mcp", "--agent", "codex"]\nenv = 1'),
    ],
)
def test_a_broken_file_is_named_and_neither_is_changed(codex, setup, name, content):
    (codex.home / name).write_text(content)
    before = {path: path.read_bytes() for path in codex.home.glob("*.*")}
    with pytest.raises(SomtumError, match=name):
        HARNESS.install(setup)
    assert {path: path.read_bytes() for path in codex.home.glob("*.*")} == before


def test_what_the_user_and_codex_write_afterwards_is_kept(codex, machine, setup):
    HARNESS.install(setup)
    codex.config.write_text(codex.config.read_text() + "tool_timeout_sec = 9  # mine\n")
    machine.run("codex", "mcp", "add", "other", "--", "true")
    HARNESS.install(replace(setup, command=("/moved/python", "-m", "somtum")))
    entry = tomllib.loads(codex.config.read_text())["mcp_servers"]["somtum"]
    assert (entry["command"], entry["tool_timeout_sec"]) == ("/moved/python", 9)
    HARNESS.uninstall(setup)
    assert list(tomllib.loads(codex.config.read_text())["mcp_servers"]) == ["other"]


def test_hooks_are_left_for_the_user_to_approve(codex, setup):
    assert "approve" in " ".join(HARNESS.install(setup))
    assert {hook["trustStatus"] for hook in codex.listed_hooks()} == {"untrusted"}
    assert handler_types(codex)["userPromptSubmit"] == "mcpTool"


def test_hooks_are_processes_on_request(codex, setup):
    HARNESS.install(setup)
    HARNESS.install(replace(setup, resident=False))
    assert set(handler_types(codex).values()) == {"command"} and "somtum" not in codex.config.read_text()


def test_hooks_are_processes_for_an_older_codex(codex, machine, setup):
    (machine.bin / "codex").unlink()
    (machine.bin / "codex").write_text("#!/bin/sh\necho codex-cli 0.149.1\n")
    (machine.bin / "codex").chmod(0o755)
    assert "Each hook starts a new process" in HARNESS.install(setup)[-1]
    assert "mcp_tool" not in codex.hooks.read_text() and "mcp_servers.somtum" in codex.config.read_text()


def test_the_users_own_server_of_the_same_name_is_left_alone(codex, setup):
    codex.config.write_text(config := codex.config.read_text() + '[mcp_servers.somtum]\ncommand = "mine"\n')
    HARNESS.install(setup)
    assert "mcp_tool" not in codex.hooks.read_text()
    HARNESS.uninstall(setup)
    assert codex.config.read_text() == config


def test_the_installed_command_is_run_from_a_path_with_a_space_and_records_nothing(codex, machine, setup):
    (python := machine.home / "my python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    setup = replace(setup, command=(str(python), *setup.command[1:]), home=machine.home / "my home")
    HARNESS.install(setup)
    codex.trust()
    assert problems(setup) == ""
    assert not (setup.home / "sessions").exists() and not (setup.home / "hook.log").exists()
    python.unlink()
    assert "hook command fails" in (found := problems(setup)) and "MCP server fails" in found


def test_each_finding_breaks_and_clears(codex, machine, setup):
    setup = replace(setup, resident=False)
    HARNESS.install(setup)
    assert "skips 7 of Somtum's 7 hooks" in problems(setup)
    codex.trust()
    assert problems(setup) == ""

    machine.run("codex", "features", "disable", "hooks")
    (finding,) = HARNESS.check(setup)
    machine.run(*finding.fix.split())
    assert problems(setup) == ""

    codex.hooks.write_text(codex.hooks.read_text().replace('"timeout": 3', '"timeout": 2'))
    assert "do not match" in (found := problems(setup)) and "skips 1 of" in found
    HARNESS.install(setup)
    assert problems(setup) == ""

    for file, old, new, finding in [
        (codex.hooks, "{", '{"comment": 1,', "does not load"),
        (codex.config, "trusted_hash", "enabled = false\ntrusted_hash", "1 of Somtum's 7 hooks are switched off"),
    ]:
        sound = file.read_text()
        file.write_text(sound.replace(old, new, 1))
        assert finding in problems(setup)
        file.write_text(sound)
    assert problems(setup) == ""

    (machine.bin / "codex").unlink()
    assert "not on the PATH" in problems(setup)


def test_the_windows_form_is_quoted_for_powershell(codex, machine, setup, monkeypatch):
    monkeypatch.setattr("somtum.kit.hook_command.WINDOWS", True)
    setup = replace(setup, command=(r"C:\O'Neil $x\python.exe", "-m", "somtum"), home=machine.home / "my home")
    HARNESS.install(setup)
    [group] = json.loads(codex.hooks.read_text())["hooks"]["SessionStart"]
    expected = rf"$env:SOMTUM_HOME = '{setup.home}'; & 'C:\O''Neil $x\python.exe' '-m' 'somtum' hook codex"
    assert group["hooks"][0]["command"] == expected
    HARNESS.uninstall(setup)
    assert not codex.hooks.exists()
