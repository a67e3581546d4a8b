"""The real agents behind one face, so that a test can treat them alike."""

import pytest

from rig import claude, codex, copilot, gemini, gptme, opencode, pi
from rig.model_server import Say
from somtum import registry
from somtum.runtime import installation

AGENTS = {
    "claude-code": claude.Claude,
    "codex": codex.Codex,
    "gptme": gptme.Gptme,
    "copilot": copilot.Copilot,
    "gemini": gemini.Gemini,
    "pi": pi.Pi,
    "opencode": opencode.OpenCode,
}


class Driver:
    def __init__(self, name, machine, server):
        self.name, self.server, self.directory = name, server, machine.project
        self.agent = AGENTS[name](machine, server)
        self.harness, self.setup = registry.harness(name), installation.setup()

    def say(self, prompt):
        earlier = [self.harness.describe(path).session for path in self.harness.transcripts()]
        return [seen.answer.total for seen in self.ask(prompt, resume=next(iter(earlier), None))]

    def payload(self, moment):
        if hasattr(self.agent, "payload"):
            return self.agent.payload(moment)
        if self.name == "copilot":
            own = {"start": {"source": "new"}, "prompt": {"prompt": "hello"}, "end": {"reason": "complete"}}[moment]
            return {"sessionId": "s", "cwd": str(self.directory)} | own
        name = {"start": "SessionStart", "prompt": "UserPromptSubmit", "end": "SessionEnd"}[moment]
        name = "BeforeAgent" if (self.name, moment) == ("gemini", "prompt") else name
        return {"hook_event_name": name, "session_id": "s", "cwd": str(self.directory), "prompt": "hello"}

    def approve_hooks(self):
        if self.name == "codex":
            self.agent.trust()

    def ask(self, prompt, *, running=None, resume=None):
        """One session, in which the model may run one command. Returns the requests that it made."""
        first = len(self.server.requests)
        if self.name == "claude-code":
            self.server.queue = [Say(tools=[("Bash", {"command": running})])] * bool(running) + ["All done."]
            self.agent.ask(prompt, "--allowedTools", "Bash", *(["--resume", resume] if resume else []))
        elif self.name == "codex":
            self.server.queue = [codex.shell(running)] * bool(running) + ["All done."]
            self.agent.ask(prompt, *(["resume", resume] if resume else []))
        elif self.name in ("copilot", "gemini"):
            self.server.queue = [self.agent.shell(running)] * bool(running) + ["All done."]
            self.agent.ask(prompt, "--yolo", *(["--resume", resume] if resume else []))
        elif self.name in ("pi", "opencode"):
            self.server.queue = [self.agent.shell(running)] * bool(running) + ["All done."]
            self.agent.ask(prompt, *(["--session", resume] if resume else []))
        else:
            self.server.queue = [gptme.block("shell", running)] * bool(running) + [f"All done.\n{gptme.COMPLETE}"]
            self.agent.ask(prompt, name=resume)
        return self.server.requests[first:]


@pytest.fixture
def drivers(machine, server):
    return [Driver(name, machine, server) for name in ("claude-code", "codex", "gptme")]


@pytest.fixture
def new_driver(machine, server):
    return lambda name: Driver(name, machine, server)


@pytest.fixture(params=AGENTS)
def driver(request, machine, server):
    return Driver(request.param, machine, server)
