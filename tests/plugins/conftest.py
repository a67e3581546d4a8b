"""The three real agents behind one face, so that a test can treat them alike."""

import pytest

from rig import claude, codex, gptme
from rig.model_server import Say


class Driver:
    def __init__(self, name, machine, server):
        self.name, self.server = name, server
        self.agent = {"claude-code": claude.Claude, "codex": codex.Codex, "gptme": gptme.Gptme}[name](machine, server)

    def approve_hooks(self):
        if self.name == "codex":
            self.agent.trust()

    def ask(self, prompt, *, running=None):
        """One session, in which the model may run one command. Returns the requests that it made."""
        first = len(self.server.requests)
        if self.name == "claude-code":
            self.server.queue = [Say(tools=[("Bash", {"command": running})])] * bool(running) + ["All done."]
            self.agent.ask(prompt, "--allowedTools", "Bash")
        elif self.name == "codex":
            self.server.queue = [codex.shell(running)] * bool(running) + ["All done."]
            self.agent.ask(prompt)
        else:
            self.server.queue = [gptme.block("shell", running)] * bool(running) + [f"All done.\n{gptme.COMPLETE}"]
            self.agent.ask(prompt)
        return self.server.requests[first:]


@pytest.fixture
def drivers(machine, server):
    return [Driver(name, machine, server) for name in ("claude-code", "codex", "gptme")]


@pytest.fixture(params=["claude-code", "codex", "gptme"])
def driver(request, machine, server):
    return Driver(request.param, machine, server)
