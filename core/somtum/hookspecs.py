"""The whole plugin contract. A plugin that raises is logged and skipped."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import pluggy

from somtum.model import (
    Addition,
    Bookmark,
    Call,
    Command,
    Completion,
    Event,
    Finding,
    Memory,
    NoteSource,
    Notice,
    PreRead,
    PromptSubmit,
    Record,
    Reply,
    SessionEnd,
    SessionStart,
    Setup,
    Status,
    ToolResult,
    Transcript,
    Turn,
    UserCommand,
    Version,
)
from somtum.settings import Payer, Route, Settings

hookspec = pluggy.HookspecMarker("somtum")
hookimpl = pluggy.HookimplMarker("somtum")

Output = Mapping[str, Any] | list[dict[str, Any]]


class Project(Protocol):
    """A repository, seen from one of its work trees. Outside git, a directory."""

    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def root(self) -> Path: ...
    @property
    def settings(self) -> Settings: ...


class Harness(Protocol):
    """Translates between one agent and Somtum, and decides nothing. Subclass it to get the defaults."""

    name: str
    """As in `somtum hook NAME`. Hooks start sooner if the plugin's module is `somtum_NAME`."""
    title: str
    backend: str | None = None
    """The backend that runs through this agent."""
    instructions_files: tuple[str, ...] = ()
    """Files that the agent loads by itself, from the project's root down to the folder in which it starts."""
    follows_imports: bool = False
    """It also loads a file that one of those names as `@PATH`."""
    max_reply_bytes: int | None = None
    """The most UTF-8 text that one hook may add."""
    lesson_tokens: int = 4000
    """The default for `lessons.budget_tokens`."""
    lesson_dirs: tuple[str, ...] = ()
    """The agent's own lesson folders, which every agent is served from. A relative one is in the project."""
    lesson_budget_variables: tuple[str, ...] = ()
    """Variables by which the agent's users set the lesson budget. They count in every agent."""
    retention_days: int | None = None
    """After how long the agent deletes a transcript."""
    program: str = ""
    """The command that starts the agent, as `somtum handoff --to` does."""
    resume_arguments: tuple[str, ...] = ()
    """What goes between `program` and a session's id to resume that session."""
    shell_variable: str = ""
    """A variable that the agent sets in the commands that it runs. History then gives them only what it may have."""

    def event(self, payload: Mapping[str, Any]) -> Event | None:
        """Translate a hook's payload. None for one that is known and of no use; raise for any other."""

    def reply(self, event: Event, reply: Reply) -> Output:
        """Translate a reply that is not empty into the hook's output. A list is printed as one object on each line."""

    def instructions_in(self, folder: Path) -> list[Path]:
        """The instruction files that the agent loads from this folder, if they exist."""
        return [folder / name for name in self.instructions_files]

    def user_instructions(self) -> list[Path]:
        """Those that it loads in every project."""
        return []

    def lesson_tools(self, event: ToolResult) -> list[str]:
        """The names that lessons may use for this tool: its own, and the lesson format's for what it does."""
        same = {"run": ("shell",), "edit": ("patch", "save"), "read": ("read",)}
        return sorted({event.tool.lower(), *same.get("run" if event.command else event.action, ())})

    def status(self, payload: Mapping[str, Any]) -> Status | None:
        """Translate what the agent passes to its status line. None if it has none, or this is not its payload."""
        return None

    def transcripts(self) -> Iterator[Path]:
        """Every transcript that the agent keeps, subagents' too."""

    def version(self, path: Path) -> Version | None:
        """None if there is no such transcript. By default it is a file, and changes with it and its `companions`.

        Somtum never opens a transcript itself. An agent that keeps its sessions in a database gives each a path of
        its own, such as `DATABASE/ID`, and overrides this.
        """
        stamps: list[tuple[int, int, int]] = []
        with contextlib.suppress(OSError):
            for status in map(Path.stat, (path, *self.companions(path))):
                stamps.append((status.st_mtime_ns, status.st_size, status.st_ino))
        return Version("\0".join(map(str, stamps)), stamps[0][0] / 1e9) if stamps else None

    def versions(self) -> Iterator[tuple[Path, Version]]:
        """Every transcript with its version. Override it if one query is quicker than many."""
        return ((path, version) for path in self.transcripts() if (version := self.version(path)))

    def transcripts_in(self, file: Path) -> list[Path]:
        """The transcripts in a file that the user has named. Override it if a file can hold several."""
        return [file]

    def wait_for_transcript(self, path: Path) -> None:
        """In the worker, before it reads an ended session: wait a little if the agent writes after its end hook."""

    def describe(self, path: Path) -> Transcript | None:
        """Say whose transcript this is, from its start. None if it is not this agent's."""

    def companions(self, path: Path) -> list[Path]:
        """The other files that `read` takes into account. A change in one is a change in the transcript."""
        return []

    def subagents(self, transcript: Transcript) -> list[Path]:
        """The transcripts of this session's subagents."""
        return []

    def read(self, path: Path, *, turns: bool = True) -> Iterator[Record]:
        """Stream a transcript in order. Without `turns`, only requests are wanted, and quickly."""

    def read_from(self, path: Path, bookmark: bytes | None, *, turns: bool = True) -> Iterator[Record | Bookmark]:
        """Like `read`, but start at a bookmark if the transcript has only grown since, and end with a new one.

        It is optional. Records may be repeated, since their keys show that. See `kit.transcripts.Tail`.
        """
        return self.read(path, turns=turns)

    def route(self, environ: Mapping[str, str], event: Event | None) -> Route:
        """Where the agent sends its requests: in this event's session, or without one, in a call of its backend.

        A start or end hook asks, so it must run no program. By default the agent has a single route. See `kit.routes`.
        """
        return Route(provider=self.name)

    def recorded_routes(self, path: Path, environ: Mapping[str, str]) -> Iterator[tuple[float, Route]]:
        """The routes that a transcript names, each with its start. `environ` has the session's, but no secret."""
        return iter(())

    def variables(self, environ: Mapping[str, str], directory: str | None) -> Mapping[str, str]:
        """The environment, with the variables that the agent's settings give it in this directory."""
        return environ

    def todos(self, turn: Turn, before: Mapping[str, str]) -> Mapping[str, str]:
        """The open to-dos, as text by id, after a call or a result whose action is `plan`. See `kit.todos`."""
        return before

    def present(self) -> bool:
        """Whether the agent is on this machine."""

    def installed(self) -> bool:
        """Whether `install` has been run for it."""

    def changed_files(self, setup: Setup) -> list[Path]:
        """The files and folders that `install` would change. It changes nothing itself."""
        return []

    def install(self, setup: Setup) -> list[str]:
        """Hook Somtum into the agent, and return what to tell the user. Safe to repeat."""

    def uninstall(self, setup: Setup) -> list[str]:
        """Remove only what `install` added, and return what to tell the user."""

    def check(self, setup: Setup) -> list[Finding]:
        """Try the installation, by running the very command that was installed."""


class Backend(Protocol):
    """Runs a model call. Only `llm.budget` calls `complete`."""

    name: str
    default_model: str | None
    overhead: int
    """The most input tokens that it sends besides the call's own text."""
    max_requests: int = 1
    """For a program that may ask again by itself, with its answers so far. All of them are reserved."""
    account_variables: str = ""
    """A regular expression for the variables that select an account. No call inherits them from the worker."""
    allowed_variables: str | None = None
    """A regular expression. If it is given, a call inherits only these variables and the system's own."""
    aliases: Mapping[str, str] = {}
    """For a name such as `haiku`, the model whose price to expect."""
    hidden_variables: tuple[str, ...] = ()
    """Keys that the agent keeps from its hooks, and so from a worker that they wake."""

    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        """Who would pay, as things stand. Raise `SomtumError` if this backend cannot be set up."""

    def payer_on(self, route: Route, environ: Mapping[str, str]) -> Payer | None:
        """Who would pay for a call on this route of the backend's agent. None if it cannot be made."""
        return None

    def find_program(self, environ: Mapping[str, str]) -> str | None:
        """Where the agent's program is now. An editor moves its own copy at each update."""
        return None

    def complete(self, call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
        """Make the call as `payer`, with no retry, within `call.timeout`. Raise `BackendError`.

        `environ` is the whole environment to use. It holds no key, endpoint or account but the payer's.
        """


# --- Lifecycle hooks, for features. The first five run while the agent waits: no network, no slow import.


@hookspec
def somtum_session_start(event: SessionStart, project: Project) -> list[Addition | Notice] | None:
    """A session or subagent starts or resumes, or was compacted."""


@hookspec
def somtum_prompt_submit(event: PromptSubmit, project: Project) -> list[Addition | Notice] | None:
    """A prompt is about to go to the model."""


@hookspec
def somtum_pre_read(event: PreRead, project: Project) -> list[Addition | Notice] | None:
    """The agent is about to read files."""


@hookspec
def somtum_tool_result(event: ToolResult, project: Project) -> list[Addition | Notice] | None:
    """A tool has run, and its result is about to go to the model."""


@hookspec
def somtum_user_command(event: UserCommand, project: Project) -> list[Notice] | None:
    """The user typed `/somtum` in the agent. The answer is shown to them alone."""


@hookspec
def somtum_session_end(event: SessionEnd, project: Project) -> None:
    """In the worker: a session ended, went quiet or is being compacted. It may fire again for the same turns.

    Note what there is to do, and leave model calls to `somtum_work`.
    """


@hookspec
def somtum_work() -> None:
    """In the worker, under its lock, after the queue is drained: do whatever is due, in all projects."""


@hookspec
def somtum_work_due() -> bool | None:
    """At a session's start: is there work for which a worker should wake?"""


@hookspec
def somtum_memories_stored(project: Project) -> None:
    """Memories were stored or changed, and the transaction is over. Of the hooks, only `/somtum` fires it."""


@hookspec
def somtum_memories_purged(project: Project, memories: Sequence[Memory]) -> None:
    """These are being purged: erase whatever the plugin keeps that holds their words. A global one is any project's."""


@hookspec
def somtum_sessions_erased(sessions: Collection[tuple[str, str]]) -> None:
    """`history forget` is erasing these sessions, each an agent and an id: erase what is kept of their text."""


@hookspec
def somtum_project_reset(project: Project) -> None:
    """`somtum reset` is running: erase whatever text the plugin keeps for this project. Numbers may stay."""


@hookspec
def somtum_doctor(project: Project) -> list[Finding] | None:
    """`somtum doctor` is running. Check without spending."""


# --- Provider hooks


@hookspec
def somtum_harnesses() -> list[Harness] | None:
    """The agents that this plugin supports."""


@hookspec
def somtum_backends() -> list[Backend] | None:
    """The ways to call a model that this plugin adds."""


@hookspec
def somtum_commands() -> list[Command] | None:
    """The subcommands that this plugin adds."""


@hookspec
def somtum_note_sources() -> list[NoteSource] | None:
    """The other tools whose memories this plugin can read."""
