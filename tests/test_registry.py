import sys

import pytest

from rig.plugins import install_plugin


@pytest.mark.parametrize("option", ["wrapper", "hookwrapper"])
def test_a_wrapper_is_refused_and_doctor_says_why(machine, option):
    source = f"import somtum\n@somtum.hookimpl({option}=True)\ndef somtum_doctor():\n    return (yield)\n"
    install_plugin(machine, "wraps", source)
    [finding] = [each for each in machine.json("doctor", check=False) if each["subject"] == "plugin"]
    assert "cannot be a wrapper" in finding["message"]


def test_a_hook_imports_no_other_agents_plugin_but_the_one_with_lessons(machine):
    machine.somtum("remember", "Invoices are rounded half even")
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(machine.project)}
    payload["prompt"] = "How are invoices rounded?"
    script = (
        "import math, sys; from somtum.runtime import dispatch\n"
        f"assert dispatch.handle('claude-code', {payload}, math.inf)\n"
        "print(*sorted(name for name in sys.modules if name.startswith('somtum_') and '.' not in name))"
    )
    assert machine.run(sys.executable, "-c", script).stdout.split() == ["somtum_claude_code", "somtum_gptme"]
