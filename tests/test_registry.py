import pytest

from rig.plugins import install_plugin


@pytest.mark.parametrize("option", ["wrapper", "hookwrapper"])
def test_a_wrapper_is_refused_and_doctor_says_why(machine, option):
    source = f"import somtum\n@somtum.hookimpl({option}=True)\ndef somtum_doctor():\n    return (yield)\n"
    install_plugin(machine, "wraps", source)
    [finding] = [each for each in machine.json("doctor", check=False) if each["subject"] == "plugin"]
    assert "cannot be a wrapper" in finding["message"]
