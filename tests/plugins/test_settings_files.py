"""`init`, `doctor` and `uninstall` on homes as people have them."""

import shutil

import pytest

from rig import doctor
from rig.machine import CLOSED_URL

RULE = "Always round invoices half even"
HOMES = {
    "copilot": ("COPILOT_HOME", "."),
    "gemini": ("GEMINI_CLI_HOME", ".gemini"),
    "pi": ("PI_CODING_AGENT_DIR", "."),
    "opencode": ("XDG_CONFIG_HOME", "opencode"),
}
SERVERS = '\ufeff// Mine\r\n{\r\n\t"mcpServers": {\r\n\t\t"mine": {"command": "ls", "args": [],}, // é\r\n\t}\r\n}'


def contents(folder):
    return {path: path.is_file() and (path.is_symlink(), path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.parametrize("driver", HOMES, indirect=True)
def test_a_moved_home_with_hand_written_settings_works_and_is_left_as_it_was(machine, driver):
    (variable, below), moved = HOMES[driver.name], machine.folder / "my é $home"
    shutil.copytree(driver.agent.folder, folder := moved / below)
    shutil.rmtree(driver.agent.folder)
    machine.environ[variable] = str(moved)
    for file in folder.glob("*.json"):
        comment = b"" if (driver.name, file.name) == ("pi", "settings.json") or "lock" in file.name else b"// Mine\n"
        file.write_bytes((comment + file.read_bytes()).replace(b"\n", b"\r\n"))
    (moved / "dotfiles.json").write_bytes(SERVERS.encode())
    (folder / "mcp-config.json").symlink_to(moved / "dotfiles.json")
    machine.configure("extraction: {enabled: false}")
    before = contents(moved)
    machine.somtum("init", "-y")
    (machine.somtum_home / f"{driver.name}.created.json").unlink(missing_ok=True)  # As after deleting Somtum's home.
    machine.somtum("uninstall", "-y")
    assert contents(moved) == before

    machine.somtum("init", "-y")
    machine.somtum("remember", RULE, "--kind", "rule")
    [request] = driver.ask("Why is the logo blurry?")
    assert RULE in request.text and "recall" in str(request.body["tools"])
    machine.wait_until_idle()
    assert doctor.troubles(machine, driver.harness.title) == [] and not driver.agent.folder.exists()
    assert machine.json("usage")["totals"]["output"] == request.answer.output


@pytest.mark.parametrize("driver", ["opencode"], indirect=True)
def test_opencode_starts_offline_before_it_has_its_package_for_plugins(machine, driver):
    shutil.rmtree(driver.agent.folder / "node_modules")
    (machine.home / ".opencode").mkdir()
    machine.somtum("init", "-y", "--backend", "local")
    offline = {"npm_config_offline": None, "npm_config_registry": CLOSED_URL}
    # A retry would now take longer than the run may.
    waits = {f"npm_config_fetch_retry_{name}timeout": "600000" for name in ("min", "max")}
    assert "Done." in driver.agent.ask("Hello", env=offline | waits).stdout


@pytest.mark.parametrize("driver", ["opencode"], indirect=True)
def test_the_users_own_npm_settings_are_left_alone(driver):
    (own := driver.agent.folder / ".npmrc").write_text("fetch-retries=5")
    driver.harness.install(driver.setup)
    driver.harness.uninstall(driver.setup)
    assert own.read_text() == "fetch-retries=5"


@pytest.mark.parametrize("driver", ["pi"], indirect=True)
def test_doctor_sees_an_extension_that_pi_does_not_load_and_a_session_that_it_cannot_read(machine, driver):
    machine.somtum("init", "-y")
    machine.somtum("remember", RULE, "--kind", "rule")
    settings = driver.agent.folder / "settings.json"
    settings.write_text(settings.read_text().replace("{", '{"extensions": ["-extensions/somtum.js"], ', 1))
    assert RULE not in driver.ask("Why is the logo blurry?")[0].text
    [session] = driver.harness.transcripts()
    session.write_text(session.read_text().replace('"usage"', '"spent"'))
    off, unread = (finding.message for finding in driver.harness.check(driver.setup))
    assert "switched off" in off and "no token counts" in unread
