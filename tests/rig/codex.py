"""The real Codex, on a throwaway machine, talking to the scripted server."""

import json
import subprocess

import tomlkit

from rig import programs
from rig.model_server import Say

VERSION = "0.177.4"
KEY_VARIABLE = "SCRIPTED_CODEX_KEY"


def binary(version=VERSION):
    """The native program inside the npm package, which needs no Node."""
    packages = programs.npm_program("@openai/codex", version, "codex").parents[1]
    return next(path for path in packages.glob("@openai/**/vendor/**/codex") if path.is_file())


def script(javascript):
    """An answer that calls tools as most models do: from a script."""
    return Say(tools=[("exec", javascript)])


def shell(command):
    return script(f"text(await tools.exec_command({json.dumps({'cmd': command, 'login': False})}))")


class Codex:
    def __init__(self, machine, server, version=VERSION):
        self.machine = machine
        self.server = server
        self.home = machine.home / ".codex"
        self.config = self.home / "config.toml"
        self.hooks = self.home / "hooks.json"
        machine.put_on_path(binary(version))
        machine.environ[KEY_VARIABLE] = "made-up-codex-key"
        self.home.mkdir(exist_ok=True)
        provider = {"name": "Scripted", "base_url": f"{server.url}/v1", "env_key": KEY_VARIABLE}
        settings = {
            "model": "gpt-6.2-sol",
            "model_provider": "scripted",
            "approval_policy": "never",
            "sandbox_mode": "danger-full-access",  # Not every machine that runs the tests can make a sandbox.
            "check_for_update_on_startup": False,
            "model_providers": {"scripted": provider | {"wire_api": "responses"}},
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": {"plugins": False, "apps": False, "shell_snapshot": False, "daemon_updates": False},
        }
        self.config.write_text(tomlkit.dumps(settings))

    def listed_hooks(self):
        """What Codex itself says of its hooks."""
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.machine.project)]}},
        ]
        pipe, command = subprocess.PIPE, [self.machine.bin / "codex", "app-server"]
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=self.machine.environ, text=True
        ) as server:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            answer = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
        return answer["result"]["data"][0]["hooks"]

    def trust(self):
        """Stand in for the user, who approves each hook in Codex's own screen."""
        settings = tomlkit.parse(self.config.read_text())
        state = settings.setdefault("hooks", {}).setdefault("state", {})
        for hook in self.listed_hooks():
            state[hook["key"]] = {"trusted_hash": hook["currentHash"]}
        self.config.write_text(tomlkit.dumps(settings))

    def ask(self, prompt, *flags, **options):
        """Run `codex exec`, and return the finished process. `flags` may end with `resume ID` or `fork ID`."""
        return self.machine.run("codex", "exec", "--json", *flags, prompt, **options)

    def rollouts(self):
        """Oldest first."""
        return sorted(self.home.glob("sessions/**/rollout-*.jsonl"))
