"""Asking the installed `codex` about itself."""

import contextlib
import json
import re
import shutil
import subprocess
import threading
from collections.abc import Mapping
from typing import Any

from somtum import SomtumError
from somtum.kit import processes

_TIMEOUT = 20


def find(environ: Mapping[str, str] | None = None) -> str:
    if found := shutil.which("codex", path=environ.get("PATH") if environ else None):
        return found
    raise SomtumError("codex is not on the PATH. Install it: npm install -g @openai/codex")


def says(flag: str) -> str:
    try:
        return processes.run([find(), flag], timeout=_TIMEOUT).stdout
    except (SomtumError, OSError, subprocess.TimeoutExpired):
        return ""


def version() -> tuple[int, ...]:
    """Empty if it is not known."""
    return tuple(map(int, re.findall(r"\d+", says("--version"))[:3]))


def ask(questions: Mapping[str, object]) -> dict[str, Any]:
    """The answers of a private `codex app-server`, by method. It starts no session, hook or MCP server."""
    asked = {"initialize": {"clientInfo": {"name": "somtum", "version": "1"}}, **questions}
    messages = [json.dumps({"id": method, "method": method, "params": given}) for method, given in asked.items()]
    answers: dict[str, Any] = {}
    pipe, command = subprocess.PIPE, [find(), "app-server"]
    try:
        # It drops what it has not answered when its input ends, so `processes.run` will not do.
        server = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, encoding="utf-8")
    except OSError as error:
        raise SomtumError(f"codex could not start ({error.strerror}).") from None
    deadline = threading.Timer(_TIMEOUT, _kill, [server.pid])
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
    return answers


def _kill(pid: int) -> None:
    import psutil

    with contextlib.suppress(psutil.Error):
        launcher = psutil.Process(pid)
        for process in (*launcher.children(recursive=True), launcher):
            process.kill()
