"""Child processes that end on time, and ones that outlive us."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from somtum.kit import npm_shim


def run(
    command: Sequence[str] | str,
    *,
    timeout: float,
    stdin: str = "",
    environ: Mapping[str, str] | None = None,
    directory: str | Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a program (a string goes through the shell). At the deadline, end it and all that it started.

    Raises `subprocess.TimeoutExpired`, or `OSError` if it cannot start.
    """
    return _run(command, stdin, timeout, env=environ, cwd=directory, encoding="utf-8", errors="replace")


def run_bytes(
    command: Sequence[str], *, timeout: float, stdin: bytes, environ: Mapping[str, str], directory: Path | None
) -> subprocess.CompletedProcess[bytes]:
    """As `run`, for a program that counts bytes."""
    return _run(command, stdin, timeout, env=environ, cwd=directory)


def run_until(
    stop: Callable[[bytes], bool],
    command: Sequence[str],
    *,
    timeout: float,
    stdin: str,
    environ: Mapping[str, str],
    directory: Path,
) -> subprocess.CompletedProcess[str]:
    """As `run`, but end the program as soon as `stop` is true for a line that it prints, on stdout or stderr."""
    given, out, errors = (directory / f"{name}.txt" for name in ("stdin", "stdout", "stderr"))
    given.write_text(stdin, encoding="utf-8", errors="replace")
    deadline, read = time.monotonic() + timeout, {out: 0, errors: 0}
    with given.open("rb") as source, out.open("wb") as stdout, errors.open("wb") as stderr:
        streams: dict[str, Any] = {"stdin": source, "stdout": stdout, "stderr": stderr}
        command = npm_shim.bypassed(command)
        with subprocess.Popen(command, env=environ, cwd=directory, start_new_session=True, **streams) as child:
            try:
                while child.poll() is None and not any(map(stop, _new_lines(read))):
                    if time.monotonic() > deadline:
                        raise subprocess.TimeoutExpired(command, timeout)
                    time.sleep(0.01)
            finally:
                if child.poll() is None:
                    kill_tree(child.pid)
    printed = (path.read_text(encoding="utf-8", errors="replace") for path in (out, errors))
    return subprocess.CompletedProcess(command, child.returncode, *printed)


def _new_lines(read: dict[Path, int]) -> Iterator[bytes]:
    """The whole lines after each file's offset, which is moved past them."""
    for path, offset in read.items():
        with path.open("rb") as stream:
            stream.seek(offset)
            *lines, unfinished = stream.read().split(b"\n")
            read[path] = stream.tell() - len(unfinished)
        yield from lines


def _run(command: Sequence[str] | str, stdin: Any, timeout: float, **options: Any) -> subprocess.CompletedProcess[Any]:
    with subprocess.Popen(
        command if isinstance(command, str) else npm_shim.bypassed(command),
        shell=isinstance(command, str),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        **options,
    ) as child:
        try:
            stdout, stderr = child.communicate(stdin, timeout)
        except BaseException:
            kill_tree(child.pid)
            raise
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def kill_tree(pid: int) -> None:
    """End a child and all that it started."""
    import psutil

    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in [*parent.children(recursive=True), parent]:
            with contextlib.suppress(psutil.Error):
                process.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)  # Orphans have left the family, but not its group.


def detach(command: Sequence[str], directory: Path, environ: Mapping[str, str]) -> None:
    """Start a program that survives this one, and holds none of its pipes."""
    flags = 0
    if sys.platform == "win32":
        # With DETACHED_PROCESS, a virtual environment's launcher would open a console window for the real Python.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    null = subprocess.DEVNULL
    child = subprocess.Popen(
        command,
        stdin=null,
        stdout=null,
        stderr=null,
        cwd=directory,
        env=environ,
        start_new_session=True,
        creationflags=flags,
    )
    threading.Thread(target=child.wait, daemon=True).start()  # A resident parent must not collect zombies.
