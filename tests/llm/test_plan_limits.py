"""Extraction through a plan leaves the end of its window to the user."""

import time

import pytest

from rig.logs import CodexLog
from somtum import Limit, Payer, Route, Settings
from somtum.features.capture import runner
from somtum.llm import limits, pauses
from somtum.llm.payers import Destination
from somtum.model import NotNowError
from somtum.runtime import worker


def check(backend, account):
    pauses.check(Destination(backend, Payer(auth=account, route=Route(account=account)), None, {}), Settings())


def test_it_waits_for_the_reset_and_only_on_that_agents_login(project):
    now = time.time()
    limits.record("claude-code", [Limit(window_minutes=300, used_percent=95, resets_at=now + 600, at=now)])
    with pytest.raises(NotNowError, match="5h window is 95% used") as waiting:
        check("claude-cli", "login")
    assert waiting.value.retry_at == now + 600
    check("claude-cli", "key")
    check("codex-cli", "login")
    limits.record("claude-code", [Limit(window_minutes=300, used_percent=2, resets_at=now + 18_000, at=now + 1)])
    check("claude-cli", "login")


def test_a_weekly_window_is_looked_at_again_within_an_hour(project):
    now = time.time()
    limits.record("codex", [Limit(window_minutes=10_080, used_percent=95, resets_at=now + 500_000, at=now)])
    with pytest.raises(NotNowError) as waiting:
        check("codex-cli", "login")
    assert waiting.value.retry_at == pytest.approx(now + 3600, abs=60)


def test_the_worker_reads_the_limits_before_it_does_other_work(machine, project, monkeypatch):
    window = {"used_percent": 97, "window_minutes": 10_080, "resets_at": int(time.time()) + 600}
    payload = {"type": "token_count", "rate_limits": {"secondary": window}}
    CodexLog(machine, at=time.time() - 9).write({"type": "event_msg", "payload": payload})
    seen = []
    monkeypatch.setattr(runner, "work", lambda *_, **__: seen.append(limits.nearly_full("codex")))
    worker.run(wait=True)
    assert seen[0].used_percent == 97
