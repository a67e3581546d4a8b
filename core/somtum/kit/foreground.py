"""Run an agent in the terminal as if Somtum were not in between, and note which files it writes."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import psutil

from somtum.kit import npm_shim

_FROM_KEYBOARD = ("SIGINT", "SIGQUIT")
_PASSED_ON = (*_FROM_KEYBOARD, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_FIRST_LOOK, _LONGEST_WAIT = 0.02, 1.0


def run(command: Sequence[str], directory: Path, environ: Mapping[str, str]) -> tuple[int, set[Path]]:
    """Its status, and the files that it was seen to hold open for writing."""
    received: list[int] = []
    child: subprocess.Popen[bytes] | None = None

    def pass_on(number: int, frame: object) -> None:
        if child is None:
            received.append(number)
        elif not (signal.Signals(number).name in _FROM_KEYBOARD and _owns_terminal()):
            child.send_signal(number)

    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    before = {each: signal.signal(each, pass_on) for each in numbers if signal.getsignal(each) != signal.SIG_IGN}
    try:
        child = subprocess.Popen(npm_shim.bypassed(command), cwd=directory, env=environ, close_fds=False)
        for number in received:
            child.send_signal(number)
        seen = _watch(child)
        return child.returncode, seen
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _watch(child: "subprocess.Popen[bytes]") -> set[Path]:
    seen: set[Path] = set()
    wait = _FIRST_LOOK
    while child.poll() is None:
        seen |= _open_files(child.pid)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(wait)
        wait = min(wait * 1.2, _LONGEST_WAIT)
    return seen


def _owns_terminal() -> bool:
    """Then a key's signal reached the agent too, and a second one would count as pressing it twice."""
    if sys.platform == "win32":
        return True
    try:
        with open(os.ctermid(), "rb", buffering=0) as terminal:  # noqa: PTH123
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _open_files(pid: int) -> set[Path]:
    found: set[Path] = set()
    with contextlib.suppress(psutil.Error):
        launcher = psutil.Process(pid)
        for process in (launcher, *launcher.children()):  # An npm command is a script that starts the real one.
            found |= {Path(file.path) for file in process.open_files() if getattr(file, "mode", "a") != "r"}
    return found


def exit_as(status: int) -> NoReturn:
    """A shell tells a program that a signal ended from one that exited."""
    if status < 0:
        with contextlib.suppress(OSError):  # SIGKILL's handler cannot be set.
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)
