"""The hook's entry point, one-shot or resident: a valid reply or nothing, in time, whatever happens."""

import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, NoReturn

import msgspec

from somtum import store
from somtum.config import home
from somtum.kit import files, jsonl, processes
from somtum.model import NewerSchemaError, SomtumError
from somtum.runtime import dispatch

_GIVEN_SECONDS = os.environ.get("SOMTUM_HOOK_SECONDS", "")
TIME_LIMIT = (max(int(_GIVEN_SECONDS[:4]), 1) if _GIVEN_SECONDS.isdecimal() else 2) - 0.3
"""Seconds after which a hook gives up, less the time that Python takes to start."""
MAX_PAYLOAD = 32 * 2**20
_WRITE_TIME = 0.05

_PACKAGE = Path(__file__)
Job = Callable[[float], bytes]


class Engine:
    """Answers events on a thread of its own, so that it can walk away from one that is stuck."""

    def __init__(self, *, resident: bool) -> None:
        store.go_without_postgres()
        self._resident = resident
        self._jobs: SimpleQueue[tuple[Job, float, SimpleQueue[bytes]] | None] | None = None
        self._package = files.stamp(_PACKAGE)
        self._newer_schema = False

    def outdated(self) -> bool:
        """Whether Somtum was upgraded under this process, which agents never restart."""
        return self._newer_schema or files.stamp(_PACKAGE) != self._package

    def answer(self, agent: str, read: Callable[[], bytes]) -> bytes:
        """The hook's output for the payload that `read` returns. Empty for none."""
        return self._in_time(lambda deadline: self._answer(agent, read(), deadline), f"in {agent} hook")

    def _answer(self, agent: str, line: bytes, deadline: float) -> bytes:
        payload = jsonl.decode(line, jsonl.OBJECT) if len(line) < MAX_PAYLOAD else None
        if payload is None:
            raise SomtumError(f"the payload is not a JSON object of under {MAX_PAYLOAD >> 20} MB")
        if not self.outdated():
            try:
                output = dispatch.handle(agent, payload, deadline)
                objects = output if isinstance(output, list) else [output] if output else []
                return b"\n".join(map(msgspec.json.encode, objects))
            except NewerSchemaError:
                if not self._resident:
                    raise
                self._newer_schema = True
        command = [*home.command(), "hook", agent]
        text = msgspec.json.encode(payload).decode()
        return processes.run(command, stdin=text, timeout=TIME_LIMIT).stdout.strip().encode()

    def _in_time(self, job: Job, doing: str) -> bytes:
        if self._jobs is None:
            self._jobs = SimpleQueue()
            threading.Thread(target=self._serve, args=(self._jobs, doing), daemon=True).start()
        jobs, result = self._jobs, SimpleQueue[bytes]()
        jobs.put((job, time.monotonic() + TIME_LIMIT - _WRITE_TIME, result))
        try:
            return result.get(timeout=TIME_LIMIT)
        except Empty:
            home.log(f"error {doing}: gave up after {TIME_LIMIT:g} s")
            jobs.put(None)
            self._jobs = None
            return b""

    @staticmethod
    def _serve(jobs: "SimpleQueue[tuple[Job, float, SimpleQueue[bytes]] | None]", doing: str) -> None:
        while task := jobs.get():
            job, deadline, result = task
            try:
                result.put(job(deadline))
            except BaseException as error:  # noqa: BLE001 - even a plugin's sys.exit(2), which would block the prompt
                home.log_failure(doing, error)
                result.put(b"")


def claim_stdout() -> IO[bytes]:
    """The real stdout, for replies alone. Whatever a plugin or library prints goes to stderr."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return replies


def main(arguments: list[str]) -> NoReturn:
    """`somtum hook AGENT [--stream]`. It parses its own arguments: a parser's exit 2 would block the prompt."""
    try:
        agent, *flags = arguments or [""]
        if flags and flags[-1].startswith("--home="):  # For an agent that starts it with no shell to set a variable.
            os.environ["SOMTUM_HOME"] = flags.pop().removeprefix("--home=")
        if flags not in ([], ["--stream"]):
            raise SomtumError("usage: somtum hook AGENT [--stream]")
        engine, replies, stdin = Engine(resident=bool(flags)), claim_stdout(), sys.stdin.buffer
        if flags:
            for line in jsonl.lines(stdin):
                replies.write((engine.answer(agent, line.strip) or b"{}") + b"\n")
                replies.flush()
        elif reply := engine.answer(agent, lambda: stdin.read(MAX_PAYLOAD)):
            replies.write(reply + b"\n")
            replies.flush()
    except BaseException as error:  # noqa: BLE001
        home.log_failure("in hook", error)
    finally:
        os._exit(0)  # A stuck thread must not hold the exit up, and unloading modules takes time.
