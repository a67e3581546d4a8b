"""Run git. A time-out says nothing about the repository, so it is an error of its own and never a "no"."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from somtum.kit import processes
from somtum.model import SomtumError

_REDIRECTS = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"}
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}


class GitTimeoutError(SomtumError):
    """The answer is unknown."""

    def __init__(self) -> None:
        super().__init__("git did not finish in time. Check the disk and the network, and try again.")


def run(
    *arguments: str, directory: Path | None, timeout: float, stdin: bytes = b"", variables: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[bytes]:
    """Raises `GitTimeoutError`, or `OSError` if git cannot start."""
    environ = {name: value for name, value in os.environ.items() if name not in _REDIRECTS} | _QUIET | dict(variables)
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        return processes.run_bytes(command, stdin=stdin, timeout=timeout, environ=environ, directory=directory)
    except subprocess.TimeoutExpired:
        raise GitTimeoutError from None


def output(*arguments: str, directory: Path, timeout: float = 10, stdin: str = "") -> str | None:
    """What a command that only reads prints. None if it fails, or there is no git. Raises `GitTimeoutError`."""
    try:
        done = run("--literal-pathspecs", *arguments, directory=directory, timeout=timeout, stdin=stdin.encode())
    except OSError:
        return None
    return done.stdout.decode(errors="replace") if done.returncode == 0 else None
