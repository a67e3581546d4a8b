"""The base for a backend that makes its call through an agent's own command line."""

import json
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from glob import glob
from importlib import import_module
from pathlib import Path

import msgspec
from msgspec import Struct

from somtum.hookspecs import Backend
from somtum.kit import jsonl, processes, providers
from somtum.model import BackendError, Call, Completion, NotNowError, SomtumError, Usage
from somtum.settings import Payer, Route, Settings

EDITORS = tuple(f".{name}*/extensions" for name in ("vscode", "cursor", "windsurf"))
"""Where editors keep their extensions."""
Done = subprocess.CompletedProcess[str]


class Job(Struct, frozen=True):
    """One model call, and where to make it."""

    call: Call
    model: str | None
    payer: Payer
    environ: Mapping[str, str]
    folder: Path

    @property
    def instructions(self) -> str:
        """The call's system text and its schema, for a program that has no option for a schema."""
        schema = f"\n\nAnswer with nothing but JSON of this schema:\n{json.dumps(self.call.schema)}"
        return self.call.system + (schema if self.call.schema else "")

    def run(
        self,
        *arguments: str,
        stdin: str,
        variables: Mapping[str, str] = {},
        until: Callable[[bytes], bool] | None = None,
    ) -> Done:
        """For a program that cannot be held to one request, `until` ends it at a line that it prints before another."""
        if any("\n" in argument for argument in arguments):  # On Windows, npm's .cmd would drop all that follows.
            raise SomtumError("An argument has a line break in it. Pass such text in a file or on stdin.")
        command, environ = [str(self.payer.program), *arguments], {**self.environ, **variables}
        run = partial(processes.run_until, until) if until else processes.run
        return run(command, stdin=stdin, timeout=self.call.timeout, environ=environ, directory=self.folder)

    def file(self, name: str, text: str) -> str:
        """Write a file for the program to read, and return its path."""
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return str(path)


class CommandBackend:
    """Subclass it as `backend.Runner`, and give `run`. The payer comes from the plugin's `route` module."""

    program = ""
    """The command that makes the call."""
    bundled: tuple[str, ...] = ()
    """Globs, from the home folder or absolute, for the copies that installers, apps and editors keep off the PATH."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def route(self, settings: Settings, environ: Mapping[str, str]) -> Route:
        """The route that calls would take as things stand."""
        plugin = type(self).__module__.partition(".")[0]
        found: Route = import_module(f"{plugin}.route").route(environ, None)
        return found

    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        """With `agent`, the program may be missing for now: a hook will show where an app keeps it."""
        if settings.extraction.backend != "agent" and not self.find_program(environ):
            raise SomtumError(f"{self.program} is not on the PATH. Install it, or choose another extraction.backend.")
        if (route := self.route(settings, environ)).unknown:
            raise SomtumError(f"Somtum cannot tell which account would pay for {self.backend.name}: {route.unknown}.")
        return self.payer_on(route, environ)

    def payer_on(self, route: Route, environ: Mapping[str, str]) -> Payer:
        key = next(iter(route.keys), None) if route.account == "key" else None
        return Payer(
            model=self.model_on(route),
            auth="key" if route.account == "cloud" else route.account,
            endpoint=route.endpoint or None,
            program=self.find_program(environ) or self.program,
            key_variable=key,
            key_fingerprint=route.keys.get(key or "") or None,
            environment=route.selectors | route.options,
            route=route,
        )

    def model_on(self, route: Route) -> str | None:
        """The model of calls on this route, if it is not the backend's default."""
        return providers.model_on(route)

    def find_program(self, environ: Mapping[str, str]) -> str | None:
        copies = (Path.home() / each for pattern in self.bundled for each in glob(pattern, root_dir=Path.home()))  # noqa: PTH207
        newest = max(filter(shutil.which, copies), key=lambda path: path.stat().st_mtime, default=None)
        found = shutil.which(self.program, path=environ.get("PATH")) or newest
        return str(Path(found).absolute()) if found else None

    def run(self, job: Job) -> Completion:
        """Raise `BackendError` if the call failed, or a plain `SomtumError` if nothing was sent.

        Raise `NotNowError` if the agent is no longer set up with the payer's account.
        """
        raise NotImplementedError

    def complete(self, call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
        try:
            with empty_folder(str(payer.program)) as folder:
                return self.run(Job(call, model, payer, environ, folder))
        except (BackendError, NotNowError):
            raise
        except SomtumError as error:
            raise BackendError(str(error), Usage()) from None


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


def events(done: Done, decoder: "msgspec.json.Decoder[jsonl.T]") -> list[jsonl.T]:
    """What the program printed as JSON Lines."""
    return [event for line in done.stdout.split("\n") if (event := jsonl.decode(line.encode(), decoder))]


def summed(counts: Iterable[Mapping[str, int]]) -> Usage:
    """Of several requests, each given as the fields of a `Usage`."""
    return Usage(**sum(map(Counter, counts), Counter[str]()))


def complaint(done: Done) -> str:
    """Why a program that gave no answer failed."""
    return done.stderr.strip() or done.stdout.strip() or f"{Path(done.args[0]).name} exited with {done.returncode}."
