"""Find an agent's program, ask for its version, and try the commands that were installed into it."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from somtum.kit import processes
from somtum.model import SomtumError

_TIMEOUT = 30
_CLIENT = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}


def find(name: str, advice: str, environ: Mapping[str, str] = os.environ) -> str:
    """The program's full path. Raises `SomtumError`, which ends with the advice."""
    if found := shutil.which(name, path=environ.get("PATH")):
        return str(Path(found).absolute())
    raise SomtumError(f"{name} is not on the PATH. {advice}")


def started_by(name: str) -> list[str]:
    """The command line of the nearest process above this one that runs this program. Empty if there is none."""
    import psutil

    with contextlib.suppress(psutil.Error):
        for process in psutil.Process().parents():
            if process.name().startswith(name):
                return [process.exe(), *process.cmdline()[1:]]
    return []


def says(name: str, flag: str) -> str:
    """Empty if the program does not run."""
    try:
        return processes.run([shutil.which(name) or name, flag], timeout=_TIMEOUT).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def version(name: str) -> tuple[int, ...]:
    """Empty if it is not known."""
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", says(name, "--version"))
    return tuple(map(int, found.groups())) if found else ()


def failure(command: Sequence[str] | str, environ: Mapping[str, str], message: object, expected: str = "") -> str:
    """Why the command fails on one line of JSON, or nothing. Choose a message for which it records nothing."""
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
