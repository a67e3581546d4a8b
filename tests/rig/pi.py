"""The real pi, on a throwaway machine, talking to the scripted server."""

import json

from rig import programs
from rig.model_server import Say

VERSION = "1.11.0"
NODE_VERSION = "22.24.0"
KEY = "made-up-pi-key"


class Pi:
    def __init__(self, machine, server):
        self.machine, self.server = machine, server
        self.folder = machine.home / ".pi" / "agent"
        machine.put_on_path(programs.npm_program("@earendil-works/pi-coding-agent", VERSION, "pi"))
        (machine.bin / "node").unlink(missing_ok=True)  # The system's may be too old.
        machine.put_on_path(programs.npm_program("node", NODE_VERSION, "node"))
        machine.environ |= {"PI_OFFLINE": "1", "MOCK_KEY": KEY}
        self.folder.mkdir(parents=True, exist_ok=True)
        self.providers(mock=self.provider(server))
        settings = {"defaultProvider": "mock", "defaultModel": "gpt-5.4", "compaction": {"keepRecentTokens": 1}}
        (self.folder / "settings.json").write_text(json.dumps(settings))

    @staticmethod
    def provider(server):
        models = [{"id": "gpt-5.4", "contextWindow": 100_000}]
        return {"baseUrl": f"{server.url}/v1", "api": "openai-completions", "apiKey": "$MOCK_KEY", "models": models}

    def providers(self, **entries):
        (self.folder / "models.json").write_text(json.dumps({"providers": entries}))

    @staticmethod
    def shell(command):
        return Say(tools=[("bash", {"command": command})])

    @staticmethod
    def read(path):
        return Say(tools=[("read", {"path": str(path)})])

    @staticmethod
    def fork(session):
        return ["--fork", session]

    def payload(self, moment):
        name = {"start": "session_start", "prompt": "before_agent_start", "end": "session_shutdown"}[moment]
        return {"event": {"type": name, "prompt": "hello"}, "ctx": {"sessionId": "s", "cwd": str(self.machine.project)}}

    def ask(self, prompt, *flags, **options):
        """One headless run. Returns the finished process."""
        return self.machine.run("pi", "-p", *flags, prompt, **options)
