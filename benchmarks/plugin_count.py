"""Times one agent's hooks as whole processes, with its plugin alone and with all, in turn.

python benchmarks/plugin_count.py
"""

import json
import resource
import sys
from statistics import median

from measuring import run_once, throwaway_machine

RUNS = 41
HOOK = """
import importlib.metadata, sys
listed, only = importlib.metadata.entry_points, sys.argv.pop()
importlib.metadata.entry_points = lambda **select: [each for each in listed(**select) if only in ("all", each.name)]
from somtum.__main__ import main
main()
"""


def cpu_ms():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (used.ru_utime + used.ru_stime) * 1000


def main():
    with throwaway_machine() as machine:
        machine.somtum("remember", "Invoices are rounded half even")
        events = {
            "UserPromptSubmit": {"prompt": "How are invoices rounded?"},
            "PostToolUse": {"tool_name": "Bash", "tool_input": {"command": "make"}},
        }
        for name, fields in events.items():
            payload = json.dumps({"hook_event_name": name, "session_id": "s", "cwd": str(machine.project)} | fields)

            def cost(plugins, payload=payload):
                before = cpu_ms()
                run_once(machine, sys.executable, "-c", HOOK, "hook", "claude-code", plugins, stdin=payload)
                return cpu_ms() - before

            one, every = map(median, zip(*((cost("claude-code"), cost("all")) for _ in range(RUNS)), strict=True))
            print(f"{name}: {every:.1f} ms of CPU with all plugins, {one:.1f} ms with one, {every / one:.3f}x")


if __name__ == "__main__":
    main()
