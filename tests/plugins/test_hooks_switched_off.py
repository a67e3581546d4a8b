"""A project's or an administrator's settings can stop all hooks, and `doctor` names the file."""

import json

import pytest

from rig.doctor import troubles


@pytest.mark.parametrize(
    ("agent", "name", "settings"),
    [
        ("copilot", "project/.github/copilot/settings.json", {"disableAllHooks": True}),
        ("copilot", "project/.github/copilot/settings.local.json", {"disableAllHooks": True}),
        ("copilot", "project/.claude/settings.json", {"disableAllHooks": True}),
        ("gemini", "project/.gemini/settings.json", {"hooksConfig": {"enabled": False}}),
        ("gemini", "project/.gemini/settings.json", {"hooksConfig": {"disabled": ["somtum"]}}),
        ("gemini", "system.json", {"hooksConfig": {"enabled": False}}),
    ],
)
def test_doctor_names_the_file(machine, new_driver, agent, name, settings):
    driver = new_driver(agent)
    driver.harness.install(driver.setup)
    machine.environ["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] = str(machine.folder / "system.json")
    (file := machine.folder / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings))
    [finding] = troubles(machine, driver.harness.title)
    assert finding["level"] == "fault" and str(file) in finding["fix"]
