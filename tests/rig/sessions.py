"""Claude Code transcripts written from a few lines of conversation, and a scripted extractor's answers.

session = Session(machine).user("Always use pnpm").ran("pnpm test", "12 passed").agent("Done.").pad()
use_server(machine, server)
server.queue.append(answer(fact("Use pnpm", "Always use pnpm", kind="rule")))
session.end()
"""

import json
import re
import time
import uuid
from datetime import UTC, datetime

from somtum.model import SessionEnd
from somtum.runtime import worker
from somtum.sessions import queue

KEY = "made-up-key"
_SOME_TOKENS = {"input": 10, "output": 5}


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Session:
    """Each method appends to the transcript at once, and returns the session."""

    def __init__(self, machine, id=None, *, cwd=None, at=None, subagent=None, branch="main", model="claude-sonnet-4-5"):
        self.machine, self.id, self.cwd = machine, id or str(uuid.uuid4()), str(cwd or machine.project)
        self.subagent, self.branch, self.model, self.at = subagent, branch, model, at
        """`at` is when it is said, in seconds since the epoch. None: now."""
        name = f"{self.id}/subagents/agent-{subagent}" if subagent else self.id
        self.path = machine.home / ".claude/projects" / re.sub(r"\W", "-", self.cwd) / f"{name}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        self._last = None

    def line(self, type, **fields):
        self.at = self.at and self.at + 1
        record = {"parentUuid": self._last, "isSidechain": bool(self.subagent), "type": type, "uuid": str(uuid.uuid4())}
        record |= {"timestamp": iso(self.at or time.time()), "cwd": self.cwd, "sessionId": self.id}
        record |= {"agentId": self.subagent} if self.subagent else {}
        record |= {"version": "2.1.132", "gitBranch": self.branch, **fields}
        self._last = record["uuid"]
        with self.path.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n")
        return self

    def user(self, text, *, headless=False):
        source = {"promptSource": "sdk", "entrypoint": "sdk-cli"} if headless else {"origin": {"kind": "human"}}
        return self.line("user", message={"role": "user", "content": text}, **source)

    def agent(self, text, **usage):
        """`usage` takes `input`, `output`, `cache_read` and `cache_write`."""
        return self.answer(content=[{"type": "text", "text": text}], **_SOME_TOKENS | usage)

    def tool(self, name, arguments, result="", *counts, failed=False, **usage):
        """A request that calls a tool, and the tool's result. `counts` are as for `answer`."""
        id = f"toolu_{uuid.uuid4().hex}"
        call = [{"type": "tool_use", "id": id, "name": name, "input": arguments}]
        self.answer(*counts, content=call, **(usage if counts else _SOME_TOKENS | usage))
        block = {"type": "tool_result", "tool_use_id": id, "content": result, "is_error": failed}
        return self.line("user", message={"role": "user", "content": [block]})

    def ran(self, command, result="", **options):
        return self.tool("Bash", {"command": command}, result, **options)

    def read(self, name, content, **usage):
        return self.tool("Read", {"file_path": f"{self.cwd}/{name}"}, content, **usage)

    def edited(self, name, **usage):
        return self.tool("Edit", {"file_path": f"{self.cwd}/{name}", "old_string": "a", "new_string": "b"}, **usage)

    def pad(self, tokens=600):
        """About so many tokens of prose with no fact in it. The default is enough to be worth a model call."""
        for _ in range(0, tokens, 200):
            mark = uuid.uuid4().int % 10**9
            self.agent(" ".join(f"Part {step} of batch {mark} went as planned." for step in range(15)))
        return self

    def answer(self, input=0, output=0, cache_read=0, cache_write=0, *, id=None, model=None, content=None, **fields):
        """A request with exactly these counts."""
        usage = {"input_tokens": input, "output_tokens": output}
        usage |= {"cache_read_input_tokens": cache_read, "cache_creation_input_tokens": cache_write}
        message = {"id": id or f"msg_{uuid.uuid4().hex}", "role": "assistant", "model": model or self.model}
        message |= {"usage": usage, "content": content or [{"type": "text", "text": "Done."}]}
        return self.line("assistant", message=message, **fields)

    def added(self, text):
        return self.line("attachment", attachment={"type": "hook_additional_context", "content": [text]})

    def rewind(self, prompts=1):
        """The next line branches off before the last so many prompts that stand."""
        lines = {each["uuid"]: each for each in map(json.loads, self.path.read_text(encoding="utf-8").splitlines())}
        while prompts:
            prompts -= "origin" in lines[self._last]
            self._last = lines[self._last]["parentUuid"]
        return self

    def compact(self):
        return self.line("system", subtype="compact_boundary")

    def fork(self):
        """A new session that starts with a copy of this one's turns."""
        fork = Session(self.machine, cwd=self.cwd, at=self.at, branch=self.branch)
        fork.path.write_text(self.path.read_text(encoding="utf-8").replace(self.id, fork.id), encoding="utf-8")
        fork._last = self._last
        return fork

    def hook(self, event, **fields):
        """Through the real hook command."""
        return self.machine.hook(event, session=self.id, cwd=self.cwd, transcript_path=str(self.path), **fields)

    def enqueue(self, *, compacting=False):
        """What the end hook does, short of waking a worker."""
        where = {"directory": self.cwd, "transcript": str(self.path), "compacting": compacting}
        queue.enqueue(SessionEnd(agent="claude-code", session=self.id, **where))
        return self

    def end(self, *, compacting=False):
        """End it and run the worker, in this process, which needs the `machine` fixture's environment."""
        self.enqueue(compacting=compacting)
        assert worker.run(wait=True) == {}, self.machine.log()
        return self


def fact(title, quote, *, kind="decision", body="", files=(), replaces="", confirms=""):
    fields = {"body": body, "files": list(files), "replaces": replaces, "confirms": confirms}
    return {"quote": quote, "kind": kind, "title": title} | fields


def answer(*facts):
    """What the extractor says."""
    return json.dumps({"memories": facts})


def is_extraction(seen):
    """Whether the scripted server's request is Somtum's own, not an agent's."""
    return "<somtum-digest>" in seen.text


def use_server(machine, server, backend="openai", more=""):
    """Write settings that extract through the scripted server. `more` is further YAML, and may go on `extraction`.

    `openai` needs no key. `anthropic` needs ANTHROPIC_API_KEY set to `KEY`.
    """
    payer = {"auth": "none", "endpoint": f"{server.url}/v1"}
    if backend == "anthropic":
        payer = {"auth": "key", "endpoint": server.url, "key_variable": "ANTHROPIC_API_KEY"}
    machine.configure(f"payers: {json.dumps({backend: payer})}\nextraction:\n  backend: {backend}\n{more}\n")
    server.script = lambda seen: answer() if is_extraction(seen) else "Done."
