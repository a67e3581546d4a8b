"""Time each moment of recall, with default settings and the model.

    python benchmarks/moments.py [SIZE ...]

Every memory has a file, a fifth have a command and a fifth an error. Each session is given its brief first.
"""

import argparse
import json
import statistics
import time
import uuid
from collections import defaultdict

import measuring
from hook_speed import Writer
from rig.embedding import with_model
from rig.machine import SOMTUM
from rig.sessions import Session
from rig.stream import Stream

_SESSIONS = 30
_FILES = [f"src/part{n % 20}/file{n}.py" for n in range(300)]


def made_up(writer, n):
    memory = {"title": writer.text(16), "body": writer.text(25), "files": [_FILES[n % len(_FILES)]]}
    return memory | [{"commands": [f"make target{n}"]}, {"errors": [f"{writer.text(3)} code{n}"]}, {}, {}, {}][n % 5]


def events(machine, writer, memories, session):
    """Each one's name, and its payload."""
    pick, log = writer.chance.choice, "\n".join(writer.text(10) for _ in range(30))
    plan = "\n".join(f"- {writer.text(14)}." for _ in range(400))[:20_000]
    run = {"tool_name": "Bash", "tool_input": {"command": pick(memories[::5])["commands"][0]}}
    read = {"tool_name": "Read", "tool_input": {"file_path": str(machine.project / pick(_FILES))}}
    yield "start", "SessionStart", {}
    if writer.chance.random() < 0.5:
        yield "first prompt, a 20 KB plan", "UserPromptSubmit", {"prompt": plan}
    else:
        yield "first prompt, short", "UserPromptSubmit", {"prompt": writer.prompt_about(pick(memories))}
    yield "later prompt, short", "UserPromptSubmit", {"prompt": writer.prompt_about(pick(memories))}
    yield "tool: a read", "PreToolUse", read
    yield "tool: a command", "PostToolUse", run | {"tool_response": {"stdout": log}}
    yield (
        "tool: a known failure",
        "PostToolUseFailure",
        run | {"error": f"{log}\nError: {pick(memories[1::5])['errors'][0]}"},
    )
    yield "tool: another failure", "PostToolUseFailure", run | {"error": f"{log}\nError: {writer.text(8)}"}
    session.agent(f"Now {writer.text(15)}.")
    yield "tool: a command after new prose", "PostToolUse", run | {"tool_response": {"stdout": log}}
    yield "later prompt, a 20 KB plan", "UserPromptSubmit", {"prompt": plan}


def measure(size):
    writer, times = Writer(), defaultdict(list)
    memories = [made_up(writer, n) for n in range(size)]
    with measuring.throwaway_machine() as machine:
        machine.commit(dict.fromkeys(_FILES, "pass\n"))
        with_model(machine).somtum("import", "-", stdin=json.dumps(memories), timeout=3600)
        with Stream(machine) as stream:
            for _ in range(_SESSIONS):
                session = Session(machine)
                for name, event, fields in events(machine, writer, memories, session):
                    start = time.perf_counter()
                    stream.hook(event, session=session.id, transcript_path=str(session.path), **fields)
                    times[name].append((time.perf_counter() - start) * 1000)
        print(f"{size:,} memories")
        for name, each in times.items():
            print(f"  warm, {name:32} {statistics.median(each):.1f} ms")

        def one_shot():
            payload = {"session_id": str(uuid.uuid4()), "cwd": str(machine.project), "hook_event_name": "SessionStart"}
            return measuring.run_once(machine, SOMTUM, "hook", "claude-code", stdin=json.dumps(payload))

        print(f"  one-shot start {sorted((one_shot() for _ in range(7)), key=lambda cost: cost.ms)[3]}")
        print(machine.log(), end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000])
    for each in parser.parse_args().sizes:
        measure(each)
