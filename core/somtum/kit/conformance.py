"""The tests that every harness must pass. Subclass `HarnessTests`, and give it an `agent` fixture."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Protocol

import pytest

from somtum.hookspecs import Harness
from somtum.model import Bookmark, PromptSubmit, Reply, Request, SessionEnd, SessionStart, Setup, Turn


class Agent(Protocol):
    """Drives the agent, or writes what it would. The fixture must point `HOME` at a throwaway folder."""

    harness: Harness
    directory: Path
    """Where its session runs."""
    setup: Setup

    def say(self, prompt: str) -> list[int]:
        """Send a prompt, always in the same session. Return the total tokens of each request that it caused."""

    def payload(self, moment: Literal["start", "prompt", "end"]) -> Mapping[str, Any] | None:
        """The hook's payload in a session "s", for the prompt "hello". None if the agent has no such hook."""


def _totals(records: Iterable[object]) -> list[int]:
    totals: dict[str, int] = {}
    for request in (each for each in records if isinstance(each, Request)):
        totals[request.key] = max(request.total, totals.get(request.key, 0))
    return list(totals.values())


def _files() -> dict[Path, bytes]:
    """Not Somtum's own, nor scratch files."""
    paths = (path for path in Path.home().rglob("*") if path.is_file())
    return {
        path: path.read_bytes() for path in paths if not {".somtum", "tmp"} & {*path.relative_to(Path.home()).parts}
    }


class HarnessTests:
    def test_a_session_is_listed_described_and_read(self, agent: Agent) -> None:
        harness, totals = agent.harness, agent.say("What is ข้าว?")
        [path] = harness.transcripts()
        assert list(harness.versions()) == [(path, harness.version(path))]
        assert (found := harness.describe(path))
        assert (found.agent, found.directory, found.subagent) == (harness.name, str(agent.directory), "")
        records = list(harness.read(path))
        assert records == list(harness.read(path))
        turns = [each for each in records if isinstance(each, Turn) and each.kind != "boilerplate"]
        assert turns[0].kind in ("prompt", "relayed") and "ข้าว" in turns[0].text and "prose" in [t.kind for t in turns]
        assert len({turn.key for turn in turns}) == len(turns) and all(turn.at for turn in turns)
        assert _totals(records) == _totals(harness.read(path, turns=False)) == totals

    @pytest.mark.parametrize("turns", [True, False])
    def test_a_session_that_grew_has_a_new_version_and_is_read_on(self, agent: Agent, turns: bool) -> None:
        harness, totals = agent.harness, agent.say("One")
        [path] = harness.transcripts()
        version, first = harness.version(path), list(harness.read_from(path, None, turns=turns))
        totals += agent.say("Two")
        assert harness.version(path) not in (None, version)
        bookmark = next((each.data for each in reversed(first) if isinstance(each, Bookmark)), None)
        both = [*first, *harness.read_from(path, bookmark, turns=turns)]
        assert _totals(both) == totals
        whole = [each for each in harness.read(path, turns=turns) if isinstance(each, Turn)]
        assert list(dict.fromkeys(each for each in both if isinstance(each, Turn))) == whole

    @pytest.mark.parametrize("content", [b"", b"\0\xff" * 99, b'{"title": "a memory"}\n'], ids=range(3))
    def test_another_file_is_not_claimed(self, agent: Agent, tmp_path: Path, content: bytes) -> None:
        (file := tmp_path / "other.jsonl").write_bytes(content)
        assert not any(map(agent.harness.describe, agent.harness.transcripts_in(file)))
        assert agent.harness.version(tmp_path / "missing") is None

    def test_hook_payloads_become_events(self, agent: Agent) -> None:
        harness = agent.harness
        assert isinstance(event := harness.event(agent.payload("prompt") or {}), PromptSubmit)
        assert (event.agent, event.session, event.prompt) == (harness.name, "s", "hello")
        assert "a memory" in str(harness.reply(event, Reply(context="a memory")))
        for payload, kind in ((agent.payload("start"), SessionStart), (agent.payload("end"), SessionEnd)):
            assert payload is None or isinstance(harness.event(payload), kind)

    def test_install_is_repeatable_and_undone_whole(self, agent: Agent) -> None:
        harness, before = agent.harness, _files()
        assert harness.present() and not harness.installed()
        harness.install(agent.setup)
        once = _files()
        harness.install(agent.setup)
        assert harness.installed() and _files() == once != before
        harness.uninstall(agent.setup)
        assert not harness.installed() and _files() == before
