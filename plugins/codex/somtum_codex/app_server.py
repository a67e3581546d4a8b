"""Ask a private `codex app-server` about Codex's settings. It starts no session, hook or MCP server."""

import contextlib
import json
import subprocess
import threading
from collections.abc import Mapping
from typing import Any

from somtum import SomtumError
from somtum.kit import processes, programs

_TIMEOUT = 20
INSTALL = "Install it: npm install -g @openai/codex"


def ask(questions: Mapping[str, object]) -> list[Any]:
    """The answer to each method, in order."""
    asked = {"initialize": {"clientInfo": {"name": "somtum", "version": "1"}}, **questions}
    messages = [json.dumps({"id": method, "method": method, "params": given}) for method, given in asked.items()]
    answers: dict[str, Any] = {}
    pipe, command = subprocess.PIPE, [programs.find("codex", INSTALL), "app-server"]
    try:
        # It drops what it has not answered when its input ends, so `processes.run` will not do.
        server = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, encoding="utf-8")
    except OSError as error:
        raise SomtumError(f"codex could not start ({error.strerror}).") from None
    deadline = threading.Timer(_TIMEOUT, processes.kill_tree, [server.pid])
    deadline.daemon = True
    deadline.start()
    with contextlib.suppress(OSError, ValueError), server:
        print(*messages, sep="\n", file=server.stdin, flush=True)
        for line in server.stdout or ():
            match json.loads(line):
                case {"id": str(method)} as answer:
                    answers[method] = answer.get("result")
            if len(answers) == len(asked):
                break
    deadline.cancel()
    if not all(map(answers.get, asked)):
        raise SomtumError("codex app-server gave no answer.")
    return [answers[method] for method in questions]
