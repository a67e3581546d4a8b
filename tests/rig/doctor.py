"""Doctor's findings, and applying their fixes."""

import json


def troubles(machine, subject):
    done = machine.somtum("doctor", "--json", check=False)
    findings = json.loads(done.stdout)
    assert done.returncode == any(finding["level"] == "fault" for finding in findings)
    return [finding for finding in findings if finding["subject"] == subject and finding["level"] != "ok"]


def assert_found_and_fixed(machine, subject, level, words, *, agree=False):
    """With `agree`, the fix asks first, and gets a yes."""
    [finding] = troubles(machine, subject)
    assert finding["level"] == level and words in finding["message"], finding
    machine.run("sh", "-c", finding["fix"] + " -y" * agree)
    assert troubles(machine, subject) == []
