import os
import re
import time
from pathlib import Path

import pytest

from somtum import registry
from somtum.runtime import worker
from somtum.store import ledger
from somtum.text import tokens


@pytest.fixture(autouse=True)
def _on(machine):
    machine.configure("large_outputs: {enabled: true}")


def ran(hooks, stdout, command="make", call=None, **response):
    reply = hooks.used("Bash", {"stdout": stdout, "stderr": "", **response}, call, command=command)
    return reply.get("updatedToolOutput", {}).get("stdout", "")


def saved(excerpt):
    return Path(re.search(r"are in:\n(.+)", excerpt)[1])


def metered(project):
    return {kind: (total.count, total.tokens) for (_, kind), total in ledger.totals(project.id).items()}


def test_the_agent_gets_head_errors_tail_and_path(machine, project, hooks, build_log):
    excerpt = ran(hooks, build_log, call="a")
    assert "module_0 " in excerpt and "module_379 " in excerpt and "module_199 " not in excerpt
    assert "1 of 1 that look like errors follow]\n201: src/net.c:41: error: socket is not declared\n" in excerpt
    path = saved(excerpt)
    assert path.read_text() == build_log and path.is_relative_to(machine.somtum_home / "outputs")
    assert path.stat().st_mode & 0o077 == 0
    assert ran(hooks, build_log, call="a") == ""  # A second hook, on the same call.
    assert metered(project) == {"withheld": (1, tokens.count(build_log)), "added": (1, tokens.count(excerpt))}
    assert [entry.label for entry in ledger.session_entries("claude-code", "s1")] == ["", "make"]


def test_reading_the_saved_text_counts_against_it_and_is_not_shortened(machine, project, hooks, build_log):
    path = saved(ran(hooks, build_log))
    for _ in range(2):
        assert ran(hooks, build_log, f"cat {path}".replace(str(machine.home), "~"), call="b") == ""
    hooks.used("Read", {"file": {"content": "a line", "startLine": 7}}, file_path=str(path), offset=7)
    assert metered(project)["reread"] == (2, tokens.count(build_log) + tokens.count("7\ta line"))


def test_what_is_small_or_already_short_or_switched_off_is_left_alone(machine, project, hooks, build_log):
    assert ran(hooks, build_log[:3000]) == ran(hooks, build_log, persistedOutputPath="/x") == ""
    machine.configure("large_outputs: {enabled: true, min_tokens: 1}")
    assert ran(hooks, "three short words") == ""
    machine.configure("")
    assert ran(hooks, build_log) == ""
    assert metered(project) == {} and not (machine.somtum_home / "outputs").exists()


def test_secrets_are_in_neither_the_file_nor_the_excerpt_nor_the_ledger(machine, hooks, build_log):
    key = "ghp_" + "a1B2" * 9
    excerpt = ran(hooks, f"{key}\n{build_log}", f"deploy --with {key}")
    assert "[redacted]" in excerpt and key.encode() not in machine.stored_bytes() + excerpt.encode()


def test_purge_erases_the_outputs_and_commands_that_hold_a_memory(machine, hooks, build_log):
    title = "Heron is the old host"
    other = saved(ran(hooks, build_log, call="a"))
    ran(hooks, f"{title}\n{build_log}", f"grep -r '{title}'", call="b")
    machine.somtum("forget", machine.json("remember", title)["id"])
    machine.somtum("purge", "--older-than", "0d", "--yes")
    assert other.exists() and b"Heron" not in machine.stored_bytes()


@pytest.mark.parametrize("line", ['{"id": 1, "name": "a"}, ', "error: no. 7\n", "ข้าวผัด\n", "\nx" * 9])
def test_any_shape_of_output_gives_a_short_excerpt(hooks, line):
    assert 0 < tokens.count(ran(hooks, line * 1200)) < 900


def test_saved_outputs_expire_and_go_with_a_reset(project, hooks, build_log):
    old, new = saved(ran(hooks, build_log)), saved(ran(hooks, build_log))
    os.utime(old, (time.time() - 8 * 86_400,) * 2)
    assert registry.call("somtum_work_due")
    worker.run(wait=True)
    assert (old.exists(), new.exists()) == (False, True)
    registry.call("somtum_project_reset", project=project)
    assert not new.exists()
