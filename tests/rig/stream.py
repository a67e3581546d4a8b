"""A warm `somtum hook AGENT --stream` process."""

import json
import subprocess

from rig.machine import SOMTUM, Hooks


class Stream(Hooks):
    def __init__(self, machine, agent="claude-code"):
        self.project = machine.project
        self.process = subprocess.Popen(
            [SOMTUM, "hook", agent, "--stream"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=machine.environ,
            cwd=machine.project,
        )

    def send(self, payload):
        self.process.stdin.write(json.dumps(payload).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline()) or None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.communicate(timeout=30)
