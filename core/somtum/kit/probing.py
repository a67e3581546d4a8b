"""Trying the commands that were installed, for `doctor`. Each function says why one fails, or returns nothing."""

import json
import subprocess
from collections.abc import Mapping, Sequence

from somtum.kit import processes

_TIMEOUT = 30
_CLIENT = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}


def failure(command: Sequence[str] | str, environ: Mapping[str, str], message: object, expected: str = "") -> str:
    """Send one line of JSON. Choose a message for which the command records nothing."""
    try:
        done = processes.run(command, stdin=json.dumps(message) + "\n", environ=environ, timeout=_TIMEOUT)
    except subprocess.TimeoutExpired:
        return f"no answer in {_TIMEOUT} s."
    except OSError as error:
        return f"{error.filename}: {error.strerror}."
    if done.returncode or expected not in done.stdout:
        return done.stderr.strip().rpartition("\n")[2] or f"it exits with {done.returncode}, and gives no answer."
    return ""


def server_failure(command: Sequence[str], environ: Mapping[str, str]) -> str:
    return failure(
        command, environ, {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _CLIENT}, "serverInfo"
    )
