"""A bare MCP client on a real `somtum mcp` process. It is also a warm hook, through the unlisted tool."""

import itertools
import json
import subprocess

from rig.machine import SOMTUM, Hooks


class McpClient(Hooks):
    def __init__(self, machine, *arguments, env=None):
        self.project = machine.project
        self._ids = itertools.count()
        self.process = subprocess.Popen(
            [SOMTUM, "mcp", *(arguments or ["--agent", "claude-code"])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=machine.environ | (env or {}),
            cwd=machine.project,
        )
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self.greeting = self.request("initialize", hello)
        self._write({"method": "notifications/initialized"})

    def _write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, params):
        self._write({"id": next(self._ids), "method": method, "params": params})
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, name, arguments=None, *, failing=False):
        result = self.request("tools/call", {"name": name, "arguments": arguments or {}})
        assert result.get("isError", False) == failing, result
        return result["content"][0]["text"]

    def send(self, payload):
        return json.loads(self.call("hook", payload)) or None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.communicate(timeout=30)
