"""Totals against recorded truth, for other people's transcripts, which are kept outside the repository."""

import json
import re
import shutil

import msgspec
import pytest

from rig.logs import counts
from rig.programs import REPOSITORY
from somtum.features.usage import sessions, summary
from somtum.sessions import counting

SHARED = REPOSITORY.parent / "shared"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="the real transcripts are not beside the repository")


def expected(folder):
    return json.loads((SHARED / folder / "expected.json").read_text(encoding="utf-8"))


def report(path):
    return msgspec.to_builtins(sessions.of_path(SHARED / path))


def test_public_sessions_are_exact_one_by_one_and_in_the_store(machine, project):
    truths = {
        name: counts(truth | truth.get("own_excluding_forked_history", {}))
        for name, truth in expected("sessions").items()
    }
    assert {name: counts(report(f"sessions/{name}")["totals"]) for name in truths} == truths
    shutil.copytree(SHARED / "sessions/claude_code", machine.home / ".claude/projects")
    (machine.home / ".codex/sessions").mkdir(parents=True)
    for number, path in enumerate((SHARED / "sessions/codex").rglob("*.jsonl")):
        shutil.copy(path, machine.home / f".codex/sessions/rollout-{number}.jsonl")
    counting.scan()
    assert counts(msgspec.to_builtins(summary.report("day").totals)) == list(
        map(sum, zip(*truths.values(), strict=True))
    )


def test_claude_code_recordings_are_exact_and_unlogged_requests_are_reported():
    names = ("api_requests", "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    for file, truth in list(expected("harnesses/claude_code").items())[1:]:
        found = report(f"harnesses/claude_code/{file}")
        assert counts(found["totals"]) == [truth["main"][name] + truth["model_calls"][name] for name in names], file
        assert counts(found["subagents"]) == [truth["subagents"][name] for name in names], file
        assert (found["unlogged"] or {"total": 0})["total"] == sum(truth["unrecorded"][name] for name in names[1:])


def test_codex_recordings_are_exact():
    for file, truth in expected("harnesses/codex").items():
        total, found = truth["totals"], report(f"harnesses/codex/rollouts/{file}")
        read, write = total["cached_input_tokens"], 0 if "legacy" in file else total["cache_write_input_tokens"]
        wanted = [truth["api_requests"], total["input_tokens"] - read - write, total["output_tokens"], read, write]
        assert (counts(found["totals"]), found["unlogged"]) == (wanted, None), file


def test_gptme_recordings_are_exact_and_the_biggest_turn_is_gptmes_own():
    for name, truth in expected("harnesses/gptme")["conversations"].items():
        found, theirs = report(f"harnesses/gptme/logs/{name}"), truth["gptme_tokens"]
        assert counts(found["totals"]) == counts(truth["recoverable_from_logs"]), name
        if theirs["requests"] == found["totals"]["requests"]:
            turn = found["biggest_turn"]
            ours = [str(turn["step"]), f"{turn['input']:,}", f"{turn['ratio']:.1f}"] if turn else []
            assert ours == re.findall(r"\d[\d,.]*", theirs["biggest_turn"] or ""), name
