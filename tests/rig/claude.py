"""The real Claude Code, on a throwaway machine, talking to a scripted server."""

import json

from rig import programs
from rig.terminal import Terminal

VERSION = "2.1.358"
KEY = "sk-ant-made-up-for-tests"


def tool_results(seen):
    """The tools' results in a request, as the model receives them."""
    blocks = [block for message in seen.body["messages"] for block in message["content"] if isinstance(block, dict)]
    return [block["content"] for block in blocks if block["type"] == "tool_result"]


class Claude:
    def __init__(self, machine, server):
        self.machine = machine
        self.program = programs.npm_program("@anthropic-ai/claude-code", VERSION, "claude")
        self.folder = machine.home / ".claude"
        machine.put_on_path(self.program)
        machine.environ |= {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": server.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def run(self, *arguments, **options):
        return self.machine.run(self.program, *arguments, **options)

    def ask(self, prompt, *flags, **options):
        """One headless session. Returns Claude Code's JSON result, which has `session_id` and `result`.

        The model may use no tool that needs permission, unless `flags` say so: "--allowedTools", "Edit,Bash".
        """
        flags = ("--output-format", "json", "--permission-mode", "default", *flags)
        return json.loads(self.run("-p", *flags, stdin=prompt, **options).stdout)

    def terminal(self, *arguments):
        """An interactive session, past the first run's questions. A login needs no approval, as a key would."""
        state = self.machine.home / ".claude.json"
        trusted = {str(self.machine.project): {"hasTrustDialogAccepted": True}}
        answered = {"hasCompletedOnboarding": True, "projects": trusted}
        state.write_text(json.dumps((json.loads(state.read_text()) if state.exists() else {}) | answered))
        login = {"ANTHROPIC_API_KEY": None, "CLAUDE_CODE_OAUTH_TOKEN": "made-up"}
        return Terminal(self.machine, self.program, *arguments, env=login)

    def transcript(self, session):
        return next(self.folder.glob(f"projects/*/{session}.jsonl"))
