"""Times every feature through each interface that offers it, with peak memory.

    python benchmarks/everything.py [SCALE ...]

Scale 1 is a usual machine: 500 memories, 50 lessons, 200 sessions of 50 steps, and one of 300. The default is 0.1,
1 and 10. The inputs are random, and new at each run.
"""

import itertools
import json
import random
import sys
import time
import uuid

import psutil

from hook_speed import Writer
from measuring import Cost, median_call, median_run, run_once, throwaway_machine
from rig.dashboard import Dashboard
from rig.embedding import with_model
from rig.logs import ClaudeLog
from rig.machine import SOMTUM, Hooks
from rig.mcp_client import McpClient
from rig.stream import Stream
from savers import write_lessons

SOURCE = "".join(f"def step_{n}(job):\n" + "    job = job.retry(times=3, pause=0.5)\n" * 12 for n in range(20))


class World:
    def __init__(self, machine, scale):
        self.machine, self.writer, self.times = with_model(machine), Writer(), {}
        self.writer.chance = chance = random.Random()
        text = self.writer.text
        machine.commit({f"src/m{n}.py": SOURCE for n in range(int(50 * scale))})
        self.memories = [
            {"title": text(10), "body": text(25), "files": [f"src/m{n // 10}.py"] * (n % 5 == 0)}
            | {"commands": [f"make part{n}"] * (n % 5 == 1), "errors": [f"E{n}: no such queue"] * (n % 5 == 2)}
            for n in range(int(500 * scale))
        ]
        (machine.folder / "in.json").write_text(json.dumps(self.memories))
        self.keywords = write_lessons(machine, int(50 * scale))
        for number in range(int(200 * scale)):
            log = ClaudeLog(machine, f"s{number}", at=time.time() - chance.uniform(1, 28) * 86_400)
            log.user(f"Always {text(6)}.")
            for step in range(50 if number else int(300 * scale)):
                log.tool("Bash", {"command": text(4)}, text(60), 3, 200, step * 900, 900)
        long = ClaudeLog(machine, "s0").tool("Read", {"file_path": str(machine.project / "src/m0.py")}, SOURCE, 3, 9)
        self.long = long.path
        machine.configure("file_gating: {enabled: true}\nlarge_outputs: {enabled: true}\nhistory: {enabled: true}\n")
        notes = "".join(f"- {text(10)}\n" for _ in range(int(100 * scale)))
        (machine.folder / "in.md").write_text(notes)
        (folder := self.long.parent / "memory").mkdir()
        for number in range(int(50 * scale)):
            (folder / f"{number}.md").write_text(f"---\ndescription: {text(10)}\n---\n{text(60)}\n")

    def prompt(self):
        return self.writer.prompt_about(self.writer.chance.choice(self.memories))

    def once(self, name, *arguments):
        self.times[f"cli: {name}"] = run_once(self.machine, SOMTUM, *arguments)

    def often(self, *arguments, name=None):
        self.times[f"cli: {name or ' '.join(arguments)}"] = median_run(self.machine, SOMTUM, *arguments, runs=3)


def commands(world):
    machine = world.machine
    world.once("import, with vectors", "import", machine.folder / "in.json")
    world.once("usage, first", "usage")
    world.once("usage --why, first", "usage", "--why")
    world.once("history search, first", "history", "search", world.prompt())
    world.once("backfill of one long session", "backfill", world.long, "-y")
    world.once("backfill of five", "backfill", "-y")
    machine.hook("SessionEnd", session="s0", transcript_path=str(world.long))
    machine.wait_until_idle()
    id = machine.json("list", "-n", "1")[0]["id"]
    for arguments in ("--help", "config get", "list", "sessions", "stats", "usage", "tokens", "export", "cache list"):
        world.often(*arguments.split())
    for arguments in ("list --json", "sessions s0", "tokens s0", "lessons list", "capture", "doctor"):
        world.often(*arguments.split())
    for arguments in ("brief", "review --json", "handoff", "history show s0", "usage --why", "limits", "project list"):
        world.often(*arguments.split())
    for arguments in ("routes list", "init --dry-run", "import --from claude-code --dry-run"):
        world.often(*arguments.split())
    world.often("import", machine.folder / "in.md", "--dry-run", name="import of Markdown --dry-run")
    world.often("history", "search", world.prompt(), name="history search")
    status = json.dumps({"session_id": "s0", "transcript_path": str(world.long)})
    world.times["cli: statusline"] = median_run(machine, SOMTUM, "statusline", stdin=status)
    world.once("history forget", "history", "forget", "s1", "-y")
    world.often("suggest-claude-md", "--dry-run")
    world.often("config", "set", "injection.k", "3")
    world.often("show", id, name="show")
    world.often("search", world.prompt(), "--strategy", "bm25", name="search, bm25")
    world.often("search", world.prompt(), name="search, with the model")
    world.often("explain", world.prompt(), name="explain, with the model")
    world.once("remember, with the model", "remember", world.writer.text(9))
    world.once("edit, with the model", "edit", id, "--body", "changed")
    world.once("forget", "forget", id)
    world.once("purge", "purge", "--older-than", "0d", "-y")
    machine.git("init", "-q", "--bare", remote := machine.folder / "remote.git")
    machine.somtum("config", "set", "sync.remote", remote)
    world.once("sync, first", "sync", "-y")
    world.often("sync", name="sync, nothing new")
    machine.somtum("config", "unset", "sync.remote")
    world.once("reindex", "reindex")


def events(world):
    """For each, a function that sends it."""
    read = {"tool_name": "Read", "tool_input": {"file_path": str(world.machine.project / "src/m0.py")}}
    output = {"stdout": world.writer.text(2500), "stderr": "", "interrupted": False}
    ran = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": output}
    cued = ran | {"tool_input": {"command": "make part1"}, "tool_response": output | {"stdout": "done"}}
    failed = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 1\nE2: no such queue"}
    kinds = {
        "session start": ("SessionStart", lambda: {"source": "startup"}),
        "prompt": ("UserPromptSubmit", lambda: {"prompt": world.prompt()}),
        "prompt with a lesson": ("UserPromptSubmit", lambda: {"prompt": random.choice(world.keywords)}),
        "prompt that asks to continue": ("UserPromptSubmit", lambda: {"prompt": "Continue where I left off"}),
        "command with a cue": ("PostToolUse", lambda: cued),
        "error with a cue": ("PostToolUseFailure", lambda: failed),
        "gated read": ("PreToolUse", lambda: read),
        "large output": ("PostToolUse", lambda: ran),
    }
    return {
        name: lambda hooks, event=event, fields=fields: hooks.hook(event, session=str(uuid.uuid4()), **fields())
        for name, (event, fields) in kinds.items()
    }


class OneShot(Hooks):
    def __init__(self, machine):
        self.machine, self.project, self.costs = machine, machine.project, []

    def send(self, payload):
        self.costs.append(run_once(self.machine, SOMTUM, "hook", "claude-code", stdin=json.dumps(payload)))


def warm(process, function, inputs):
    return Cost(median_call(function, inputs).ms, psutil.Process(process.pid).memory_info().rss / 2**20)


def hooks(world):
    for name, send in events(world).items():
        hook = OneShot(world.machine)
        for _ in range(3):
            send(hook)
        world.times[f"one-shot hook: {name}"] = sorted(hook.costs, key=lambda cost: cost.ms)[1]
    for interface, start in (("warm hook, stream", Stream), ("warm hook, MCP", McpClient)):
        with start(world.machine) as hook:
            for name, send in events(world).items():
                assert name in ("session start", "prompt") or send(hook), f"{name} did not happen"
                world.times[f"{interface}: {name}"] = warm(hook.process, send, [hook] * 41)


def tools(world):
    ids = itertools.cycle(memory["id"] for memory in world.machine.json("list", "-n", "20"))
    calls = {
        "recall": lambda: {"query": world.prompt()},
        "get": lambda: {"ids": [next(ids)]},
        "remember": lambda: {"title": world.writer.text(9)},
        "history": lambda: {"query": world.prompt()},
        "stats": dict,
    }
    with McpClient(world.machine) as client:
        for name, arguments in calls.items():
            inputs = [arguments() for _ in range(11)]
            world.times[f"MCP tool: {name}"] = warm(
                client.process, lambda each, name=name: client.call(name, each), inputs
            )


def dashboard(world):
    site, id = Dashboard(world.machine), world.machine.json("list", "-n", "1")[0]["id"]
    pages = {
        "overview": site.path("/"),
        "sessions": site.path("/sessions"),
        "session": site.path("/session", id="s0"),
        "memories": site.path("/memories"),
        "search": site.path("/memories", q=world.prompt()),
        "review": site.path("/review"),
        "history": site.path("/history", q=world.prompt()),
        "memory": site.path("/memory", id=id),
    }

    def load(path):
        assert site.fetch(path).status == 200

    for name, path in pages.items():
        world.times[f"dashboard: {name}"] = warm(site.process, load, [path] * 5)
    site.stop()


def main(scales):
    columns = []
    for scale in scales:
        with throwaway_machine() as machine:
            world = World(machine, scale)
            for interface in (commands, hooks, tools, dashboard):
                interface(world)
            assert " error " not in machine.log(), machine.log()
            columns.append(world.times)
    print("|  | " + " | ".join(f"Scale {scale:g}" for scale in scales) + " |\n|---|" + "---|" * len(scales))
    for name in columns[0]:
        print(f"| {name} | " + " | ".join(str(column[name]) for column in columns) + " |")


if __name__ == "__main__":
    main([float(each) for each in sys.argv[1:]] or [0.1, 1, 10])
