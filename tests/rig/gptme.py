"""The real gptme, on a throwaway machine, talking to a scripted server."""

import json
import uuid

from rig import programs

VERSION = "0.35.1"
KEY = "sk-ant-made-up-for-tests"
MODEL = "anthropic/claude-sonnet-4-5"
COMPLETE = "```complete\n```"
"""Ends a headless run. Without it gptme asks twice more."""


def block(tool, content=""):
    """A tool call, as a model writes it for gptme."""
    return f"```{tool}\n{content}\n```" if content else f"```{tool}\n```"


class Gptme:
    def __init__(self, machine, server):
        self.machine, self.server = machine, server
        self.program = programs.python_program("gptme", VERSION, "gptme")
        self.folder = machine.home / ".config" / "gptme"
        self.logs = machine.home / ".local" / "share" / "gptme" / "logs"
        machine.put_on_path(self.program)
        machine.put_on_path(self.program.with_name("gptme-util"))
        for name in ("mv", "od"):  # Its shell keeps track of its state with these.
            machine.put_on_path(programs.system_program(name))
        machine.environ |= {
            "ANTHROPIC_API_KEY": KEY,
            "LLM_PROXY_URL": server.url,
            "GPTME_MODEL": MODEL,
            "GPTME_TIKTOKEN_TIMEOUT": "0",
            "GPTME_LLM_MAX_RETRIES": "1",
        }

    def ask(self, prompt, *flags, name=None, **options):
        """One headless run, of a prompt or a list of them. The same `name` resumes a conversation.

        Returns the finished process, with `session` and `transcript`.
        """
        name = name or f"chat-{uuid.uuid4().hex[:8]}"
        settings = self.logs / name / "config.toml"
        if not settings.exists():
            # Given a title, gptme does not ask for one in the background, which would take a scripted answer.
            settings.parent.mkdir(parents=True)
            workspace = json.dumps(str(options.get("cwd") or self.machine.project))
            settings.write_text(f'[chat]\nname = "A test"\nworkspace = {workspace}\n')
        prompts = [prompt] if isinstance(prompt, str) else [word for each in prompt for word in ("-", each)][1:]
        done = self.machine.run(self.program, "--non-interactive", "--name", name, *flags, *prompts, **options)
        done.session, done.transcript = name, self.transcript(name)
        return done

    def transcript(self, session):
        return self.logs / session / "conversation.jsonl"

    def steps(self):
        """The requests of conversations. Somtum's own calls through gptme are not streamed."""
        return [seen for seen in self.server.requests if seen.body.get("stream")]
