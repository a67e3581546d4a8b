"""What every harness must do, tried on each real agent."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rig.programs import REPOSITORY
from somtum import PromptSubmit, Reply, Request, SessionEnd, SessionStart, SomtumError, Turn, registry
from somtum.kit.conformance import HarnessTests

NAMES = ["claude-code", "codex", "gptme"]
RECORDINGS = REPOSITORY.parent / "shared/harnesses"


class TestRealAgents(HarnessTests):
    @pytest.fixture
    def agent(self, driver):
        return driver


def test_a_real_session_is_found_described_and_read(machine, driver):
    harness = registry.harness(driver.name)
    seen = driver.ask("What does the readme say? ข้าว", running="cat README.md")
    [path] = harness.transcripts()
    transcript = harness.describe(path)
    assert (transcript.agent, transcript.directory, transcript.subagent) == (driver.name, str(machine.project), "")
    assert [other.name for other in registry.harnesses().values() if other.describe(path)] == [driver.name]

    records = list(harness.read(path))
    assert records == list(harness.read(path))
    turns = [each for each in records if isinstance(each, Turn) and each.kind != "boilerplate"]
    assert [turn.kind for turn in turns][:4] == ["relayed", "call", "result", "prose"]
    assert "ข้าว" in turns[0].text and "# project" in turns[2].text and "All done." in turns[3].text
    assert (turns[2].action, [Path(name).name for name in turns[2].paths]) == ("read", ["README.md"])
    assert len({turn.key for turn in turns}) == len(turns) and all(turn.at for turn in turns)
    for read in (records, harness.read(path, turns=False)):
        requests = {each.key: each.total for each in read if isinstance(each, Request)}
        assert list(requests.values()) == [each.answer.total for each in seen]

    if path.is_file():
        with path.open("ab") as stream:
            stream.write(b'{"type": "from the future"}\n\xff\xfe\n[]\n{"torn')
        assert list(harness.read(path)) == records


def test_an_installation_is_healthy(driver):
    harness, setup = driver.harness, driver.setup
    harness.install(setup)
    driver.approve_hooks()
    assert {finding.level for finding in harness.check(setup)} == {"ok"}


@pytest.mark.parametrize("name", NAMES)
def test_the_lifecycle_is_translated(machine, name):
    harness = registry.harness(name)

    def event(name, **fields):
        return harness.event({"session_id": "s", "cwd": str(machine.project), "hook_event_name": name} | fields)

    start, compact = (event("SessionStart", source=source) for source in ("startup", "compact"))
    assert isinstance(start, SessionStart) and (start.compacted, compact.compacted) == (False, True)
    prompt = event("UserPromptSubmit", prompt="hello")
    assert isinstance(prompt, PromptSubmit) and (prompt.agent, prompt.session, prompt.prompt) == (name, "s", "hello")
    assert [(type(end), end.compacting) for end in map(event, ["PreCompact", "SessionEnd"])] == [
        (SessionEnd, True),
        (SessionEnd, False),
    ]
    output = harness.reply(prompt, Reply(context="text"))
    assert output == {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": "text"}}
    with pytest.raises(SomtumError):
        event("Teleport")


@pytest.mark.skipif(not RECORDINGS.is_dir(), reason="the full set of recordings is kept outside the repository")
@pytest.mark.parametrize("name", sorted({*registry.harnesses()} - {"opencode"}))
def test_every_recorded_payload_and_transcript_is_read(machine, name):
    harness, folder = registry.harness(name), RECORDINGS / name.replace("-", "_")
    for payload in folder.glob("hooks/*.json"):
        event = harness.event(json.loads(payload.read_bytes()))
        assert event is None or (event.session and event.directory)
    transcripts = list(folder.rglob("conversation.jsonl" if name == "gptme" else "*.jsonl"))
    assert transcripts
    for path in transcripts:
        assert harness.describe(path).agent == name
        assert any(isinstance(record, Turn) for record in harness.read(path))


@pytest.mark.skipif(not RECORDINGS.is_dir(), reason="the full set of recordings is kept outside the repository")
@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("copilot", ".copilot/session-state"),
        ("gemini", ".gemini/tmp/a/chats"),
        ("pi", ".pi/agent/sessions/a"),
        ("opencode", ".local/share/opencode"),
    ],
)
def test_the_recorded_sessions_give_what_their_server_reported(machine, name, place):
    shutil.copytree(RECORDINGS / name / "sessions", machine.home / place)
    for dump in (machine.home / place).glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".db"))) as db:
            db.executescript(dump.read_text())
    expected = json.loads((RECORDINGS / name / "expected.json").read_bytes())["stored_totals"]
    expected["output"] += expected.pop("reasoning")
    totals = machine.json("usage", "--since", "2020-01-01")["totals"]
    assert {key: totals[key] for key in expected} == expected
