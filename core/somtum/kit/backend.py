"""The base for a backend that makes its call through an agent's own command line."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from somtum.hookspecs import Backend
from somtum.kit import jsonl, processes
from somtum.model import BackendError, Call, Completion, SomtumError, Usage
from somtum.settings import Payer

Done = subprocess.CompletedProcess[str]


class Job(Struct, frozen=True):
    """One model call, and where to make it."""

    call: Call
    model: str | None
    payer: Payer
    environ: Mapping[str, str]
    folder: Path

    def run(self, *arguments: str, stdin: str, variables: Mapping[str, str] = {}) -> Done:
        command, environ = [str(self.payer.program), *arguments], {**self.environ, **variables}
        return processes.run(command, stdin=stdin, timeout=self.call.timeout, environ=environ, directory=self.folder)

    def file(self, name: str, text: str) -> str:
        """Write a file for the program to read, and return its path."""
        (path := self.folder / name).write_text(text, encoding="utf-8")
        return str(path)


class CommandBackend:
    """Subclass it as `backend.Runner`, and give `payer` and `run`."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def run(self, job: Job) -> Completion:
        """Raise `BackendError` if the call failed, or a plain `SomtumError` if nothing was sent."""
        raise NotImplementedError

    def complete(self, call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
        try:
            with empty_folder(str(payer.program)) as folder:
                return self.run(Job(call, model, payer, environ, folder))
        except SomtumError as error:
            raise error if isinstance(error, BackendError) else BackendError(str(error), Usage()) from None


@contextmanager
def empty_folder(program: str) -> Iterator[Path]:
    """Where to run a program so that no project's settings count. A failure to run is a `BackendError`."""
    name = Path(program).name
    try:
        with tempfile.TemporaryDirectory(prefix="somtum-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except subprocess.TimeoutExpired as error:
        raise BackendError(f"{name} gave no answer in {round(error.timeout, 1):g} s. It will be tried again.") from None
    except OSError as error:
        raise BackendError(f"{name} could not start ({error.strerror}). Install it again.", Usage()) from None


def selected(environ: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """Those of these variables that are set."""
    return {name: environ[name] for name in names if environ.get(name)}


def events(done: Done, decoder: "msgspec.json.Decoder[jsonl.T]") -> list[jsonl.T]:
    """What the program printed as JSON Lines."""
    return [event for line in done.stdout.split("\n") if (event := jsonl.decode(line.encode(), decoder))]


def complaint(done: Done) -> str:
    """Why a program that gave no answer failed."""
    return done.stderr.strip() or done.stdout.strip() or f"{Path(done.args[0]).name} exited with {done.returncode}."
