"""The real OpenCode, on a throwaway machine, talking to the scripted server."""

import json

from rig import programs
from rig.model_server import Say

VERSION = "1.19.5"
KEY = "made-up-opencode-key"


class OpenCode:
    def __init__(self, machine, server):
        self.machine, self.server = machine, server
        self.folder = machine.home / ".config" / "opencode"
        machine.put_on_path(programs.npm_program("opencode-ai", VERSION, "opencode"))
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        machine.environ |= {f"OPENCODE_DISABLE_{name}": "1" for name in off}
        machine.environ |= {"npm_config_offline": "true", "MOCK_KEY": KEY}
        # As if it had fetched its package for plugins. An attempt can leave a lock that stalls the next run for 60 s.
        (self.folder / "node_modules").mkdir(parents=True, exist_ok=True)
        fetched = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": VERSION}}}}
        (self.folder / "package-lock.json").write_text(json.dumps(fetched))
        self.providers(mock=self.provider(server))

    @staticmethod
    def provider(server):
        return {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{server.url}/v1", "apiKey": "{env:MOCK_KEY}"},
            "models": {"gpt-5.4": {"limit": {"context": 100_000, "output": 4000}}},
        }

    def providers(self, **entries):
        settings = {"model": "mock/gpt-5.4", "share": "disabled", "snapshot": False, "enabled_providers": [*entries]}
        (self.folder / "opencode.json").write_text(json.dumps(settings | {"provider": entries}))

    @staticmethod
    def shell(command):
        return Say(tools=[("bash", {"command": command, "description": "Run it"})])

    @staticmethod
    def read(path):
        return Say(tools=[("read", {"filePath": str(path)})])

    @staticmethod
    def fork(session):
        return ["--session", session, "--fork"]

    def payload(self, moment):
        return {"hook": moment, "sessionID": "s", "directory": str(self.machine.project), "texts": [{"text": "hello"}]}

    def ask(self, prompt, *flags, **options):
        """One headless run. With a title given, it makes no request for one. Returns the finished process."""
        return self.machine.run("opencode", "run", "--title", "Test", *flags, stdin=prompt, **options)
