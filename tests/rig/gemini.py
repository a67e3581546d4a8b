"""The real Gemini CLI, on a throwaway machine, talking to the scripted server."""

import json

from rig import programs
from rig.model_server import Say

VERSION = "0.72.0"
KEY = "made-up-gemini-key"


class Gemini:
    def __init__(self, machine, server):
        self.machine, self.server = machine, server
        self.folder = machine.home / ".gemini"
        self.settings = self.folder / "settings.json"
        machine.put_on_path(programs.npm_program("@google/gemini-cli", VERSION, "gemini"))
        machine.put_on_path(programs.system_program("node"))
        machine.environ |= {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": server.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # It would start a second Node, only to give it more memory.
        }
        self.folder.mkdir(exist_ok=True)
        self.configure(
            security={"auth": {"selectedType": "gemini-api-key"}},
            privacy={"usageStatisticsEnabled": False},
            general={"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            model={"name": "gemini-2.5-pro"},
        )

    def configure(self, **groups):
        before = json.loads(self.settings.read_text()) if self.settings.exists() else {}
        self.settings.write_text(json.dumps(before | groups, indent=2) + "\n")

    @staticmethod
    def shell(command):
        return Say(tools=[("run_shell_command", {"command": command})])

    def ask(self, prompt, *flags, **options):
        """One headless run. Returns its JSON result, which has `session_id` and `response`."""
        return json.loads(self.machine.run("gemini", "-p", prompt, "-o", "json", *flags, **options).stdout)

    def compact(self, session):
        """It compacts between two requests, once one has reported a large context."""
        self.server.queue = [Say(tools=[("list_directory", {"dir_path": "."})], input=900_000)]
        self.ask("List the files", "--resume", session)
