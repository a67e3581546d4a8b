"""Running Somtum: one child that answers events, and commands that run once."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import threading
import time
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

Json = dict[str, Any]

TIME_LIMIT = 2.0
"""Seconds for one exchange. Somtum itself gives up a little earlier."""
START_TIME = 3.0
"""Seconds more for a child's first answer."""
REST = 60.0
"""Seconds without Somtum after it hung, so that it holds up one step and not each."""
COMMAND_TIME_LIMIT = 120

_LAUNCH = Path(__file__).with_name("launch.json")


def _launch(*arguments: str) -> tuple[list[str], dict[str, str]]:
    launch = json.loads(_LAUNCH.read_text(encoding="utf-8"))
    return [*launch["command"], *arguments], {"SOMTUM_HOME": launch["home"], **os.environ}


def run(*arguments: str, directory: Path, stdin: str = "") -> str:
    """What the command prints, or else its error."""
    try:
        command, environ = _launch(*arguments)
        done = subprocess.run(
            command,
            env=environ,
            cwd=directory,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=COMMAND_TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        return f"Error: Somtum did not finish in {COMMAND_TIME_LIMIT} s. Run it in a terminal."
    except (OSError, ValueError) as error:
        return f"Error: Somtum did not start ({error}). Run: somtum init --agent gptme"
    return (done.stdout + (done.stderr if done.returncode or not done.stdout else "")).rstrip()


class Child:
    """`somtum hook gptme --stream`, which ends when gptme does, since its input then closes.

    One thread does all the talking, so the server's threads cannot mix up their replies, and one that stops
    waiting leaves none behind for the next.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: SimpleQueue[tuple[bytes, float, SimpleQueue[Json]]] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._warm = False
        self._resting_until = 0.0

    def tell(self, payload: Json, limit: float = TIME_LIMIT + START_TIME) -> SimpleQueue[Json]:
        """Send without waiting. The reply will be in the queue."""
        with self._lock:
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="somtum", daemon=True)
                self._thread.start()
        reply: SimpleQueue[Json] = SimpleQueue()
        self._jobs.put((json.dumps(payload, default=str).encode() + b"\n", time.monotonic() + limit, reply))
        return reply

    def ask(self, payload: Json) -> Json:
        """Somtum's reply, or an empty one if anything is wrong."""
        if time.monotonic() < self._resting_until:
            return {}
        process = self._process
        limit = TIME_LIMIT if self._warm and process and process.poll() is None else TIME_LIMIT + START_TIME
        try:
            return self.tell(payload, limit).get(timeout=limit)
        except Empty:
            self._resting_until = time.monotonic() + REST
            if process := self._process:
                process.kill()
            return {}

    def _serve(self) -> None:
        while True:
            line, deadline, reply = self._jobs.get()
            try:
                # What nobody waits for must not be sent: Somtum would record it as added.
                reply.put(self._exchange(line) if time.monotonic() < deadline else {})
            except (OSError, ValueError):
                self._stop()
                reply.put({})

    def _exchange(self, line: bytes) -> Json:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            command, environ = _launch("hook", "gptme", "--stream")
            self._process = subprocess.Popen(
                command,
                env=environ,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=_LAUNCH.anchor,
                start_new_session=True,  # Ctrl-C is for gptme's step alone.
            )
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(line)
        self._process.stdin.flush()
        reply = json.loads(self._process.stdout.readline())
        self._warm = True
        return reply if isinstance(reply, dict) else {}

    def _stop(self) -> None:
        process, self._process, self._warm = self._process, None, False
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()


child = Child()
