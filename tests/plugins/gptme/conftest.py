import json
from datetime import datetime, timedelta

import pytest

from rig.gptme import Gptme
from somtum import registry


@pytest.fixture
def harness():
    return registry.harness("gptme")


@pytest.fixture
def gptme(machine, server):
    return Gptme(machine, server)


@pytest.fixture
def set_up(gptme, machine):
    """gptme with Somtum in it, extracting by local rules."""
    machine.somtum("init", "--agent", "gptme", "--backend", "local", "-y")
    return gptme


class Log:
    """Writes conversations as gptme does."""

    def __init__(self, folder):
        self.folder, self.clock = folder, datetime(2027, 1, 2)

    def message(self, role, content, *, tokens=0, **fields):
        self.clock += timedelta(seconds=1)
        usage = {"metadata": {"model": "m", "usage": {"input_tokens": tokens, "output_tokens": 1}}} if tokens else {}
        return {"role": role, "content": content, "timestamp": self.clock.isoformat(), **usage, **fields}

    def write(self, rows, file="conversation.jsonl", name="chat"):
        path = self.folder / name / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "logs")
