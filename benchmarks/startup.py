"""Times the end hooks and the MCP server's start as whole processes, each in turn with the import that it is held to.

python benchmarks/startup.py
"""

import json
import sys
from statistics import median

from measuring import median_call, run_once, throwaway_machine
from rig.machine import SOMTUM
from rig.mcp_client import McpClient

RUNS = 11


def compare(name, ours, bare):
    mine, theirs = map(median, zip(*((ours(), bare()) for _ in range(RUNS)), strict=True))
    print(f"{name}: {mine:.0f} ms against {theirs:.0f} ms, {mine / theirs:.2f}x")


def main():
    with throwaway_machine() as machine:
        end = json.dumps({"hook_event_name": "SessionEnd", "session_id": "s", "cwd": str(machine.project)})

        def end_hook(agent):
            cost = run_once(machine, SOMTUM, "hook", agent, stdin=end)
            machine.wait_until_idle()  # The worker that it woke must not slow the next run.
            return cost.ms

        def importing(modules):
            # peewee would import psycopg too, if that is installed, and so flatter us.
            script = f"import sys; sys.modules['psycopg'] = None; import {modules}"
            return lambda: run_once(machine, sys.executable, "-c", script).ms

        def first_answer():
            clients = []
            cost = median_call(lambda _: clients.append(McpClient(machine)), [None])
            with clients[0]:
                return cost.ms

        for agent in ("claude-code", "codex", "gptme"):
            compare(f"{agent} end hook", lambda agent=agent: end_hook(agent), importing("pluggy, peewee, yaml"))
        compare("mcp, first answer", first_answer, importing("mcp"))


if __name__ == "__main__":
    main()
