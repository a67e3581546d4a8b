"""The plain values that cross the plugin contract. Times are seconds since the epoch unless typed otherwise."""

from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct


class SomtumError(Exception):
    """A failure that the user can act on. Its message is one line: the cause, then the next step."""


class NewerSchemaError(SomtumError):
    """The database was written by a later release."""


# --- What an agent tells us


class Fork(Struct, frozen=True, kw_only=True):
    """The part of another session that a session was copied from."""

    session: str
    since: float = 0
    """The time of the latest compaction, if the harness has had no chance to report it."""
    until: float
    """The time of the last turn that was copied."""


class Event(Struct, frozen=True, kw_only=True, tag=True):
    agent: str
    session: str
    directory: str
    """Where the session started, or failing that any directory of its project."""
    now_in: str = ""
    """The agent's working directory, if it can move. If that is in another work tree, `directory` becomes that tree."""
    transcript: str | None = None
    subagent: str = ""
    """Set inside a subagent. `session` is then its parent's."""
    call: str = ""
    """The agent's id for this prompt or tool call. Two hooks that see the same one see the same id."""
    opened_as: str = ""
    """A stand-in id under which the session was given its start-up text, before the agent had named it."""
    model: str = ""
    """The session's model as the agent names it, where `Harness.route` needs that."""
    disabled: bool = False
    """The agent was started with SOMTUM_DISABLE, though this hook's environment does not show it."""
    lesson_dirs: tuple[str, ...] = ()
    """Folders that the agent itself would take lessons from."""
    lesson_limit: int | None = None
    """The agent's own cap on the number of lessons in a context."""
    compaction: str | None = None
    """For an agent whose hooks cannot add text when a context starts: the id of the latest compaction, or empty for
    none. The first event with each value then also gets the text of a `SessionStart`."""
    fork: Fork | None = None
    """Set on at least the first event that can add text to a fork. What it has copied is then not added again."""
    rewound: tuple[float, float] | None = None
    """The start and end of a part of the conversation that was taken back, with what was added to it."""
    reworded: str = ""
    """The prompt that followed the rewind, if its own hook could not see that yet. It is then matched again."""
    deadline: float | None = None
    """When the hook gives up, by `time.monotonic`. Somtum fills it in."""
    trial: bool = False
    """`somtum explain` is asking, so nothing may be recorded. The ledger takes care of itself."""


class SessionStart(Event, frozen=True, kw_only=True):
    compacted: bool = False
    """The context was just compacted, so whatever was added to it is gone."""
    silent: bool = False
    """The agent would lose a reply, so no feature is asked. See `Event.compaction`."""


class PromptSubmit(Event, frozen=True, kw_only=True):
    """A prompt from the person or their script. A harness sends none for its own nudges and notices."""

    prompt: str
    said: str = ""
    """The agent's latest prose, if the harness has it."""
    first: bool = False
    """The first prompt of its context that is more than small talk. Somtum fills it in."""


class UserCommand(Event, frozen=True, kw_only=True):
    """The user typed `/somtum` and these arguments in the agent."""

    arguments: str


class PreRead(Event, frozen=True, kw_only=True):
    paths: tuple[str, ...]
    """Absolute."""
    replaceable: bool = False
    """This reads one whole file, and the harness can safely answer it with other text."""
    said: str = ""
    """The agent's latest prose, if the harness has it."""


Action = Literal["read", "search", "edit", "run", "plan", "other"]


class ToolResult(Event, frozen=True, kw_only=True):
    tool: str
    action: Action
    command: str = ""
    paths: tuple[str, ...] = ()
    """Absolute: the files read or edited."""
    output: str = ""
    """What the model will receive if nothing replaces it."""
    failed: bool = False
    """The harness knows that the call failed."""
    replaceable: bool = False
    said: str = ""
    """The agent's latest prose, if the harness has it."""


class SessionEnd(Event, frozen=True, kw_only=True):
    compacting: bool = False
    """The session goes on, and is about to be compacted."""
    branch: str | None = None
    """The branch that was checked out when a hook last saw the session. Somtum fills it in."""


# --- What we tell an agent


class Pool(Struct, frozen=True):
    """A cap on the tokens that several sections add to one context together."""

    tokens: int
    sections: tuple[str, ...]


class Section(Struct, frozen=True, kw_only=True):
    """A kind of added text, with the caps that injection applies to it. It becomes one fenced block."""

    name: str
    """Lower case. It names the fence and the ledger rows."""
    note: str = ""
    """Tells the model what this text is."""
    max_items: int | None = None
    max_chars: int | None = None
    """For one event, fence included."""
    max_context_tokens: int | None = None
    """For the whole context."""
    max_context_items: int | None = None
    pools: tuple[Pool, ...] = ()
    optional_tokens: int | None = None
    """Once the first pool holds this much, only `important` additions enter."""
    may_cut: bool = False
    """An addition that does not fit is shortened rather than dropped."""
    replaces_result: bool = False
    remembered: bool = True
    """It comes from earlier sessions, so only the agents in `privacy.agents` may have it."""
    unasked: bool = False
    """Nothing in the event called for it, so to add it is no use of a memory, and to leave it out no loss."""
    asked_for: bool = False
    """The user asked for this very text, so `injection.enabled` does not stop it."""
    corrects: bool = False
    """A key is added again if its `revision` has changed."""
    header: bool = True
    """Whether `injection.show_budget` gives it a first line that says how much was added."""
    closing: str = ""
    """A last line. `{more}` stands for how many of `total` the context does not hold, or for "none"."""
    total: int = 0
    advice: str = ""
    """What the user can do when an `important` addition does not fit."""
    order: int = 0
    """Where the harness's size limit bites, the lowest is served first."""


class Addition(Struct, frozen=True, kw_only=True):
    """Text that a feature offers. Injection decides whether it is added."""

    section: Section
    key: str
    """Each key is added once in a context, whatever its section. A memory's key is its id."""
    text: str
    score: float = 0.0
    label: str = ""
    """Names it in receipts. Left empty for a memory, whose title may be purged."""
    withheld: str = ""
    """For a replaced result: what the model would have received."""
    short: str = ""
    """The start of `text` that is never cut. Where room is scarce, it is added alone."""
    whole: bool = True
    """False if there is more to say under this key. A whole addition is then still added later."""
    revision: str = ""
    """Stands for what it says, so that a feature can tell later whether the context is out of date."""
    instruction: bool = False
    """It is the user's own rule, and is fenced as one."""
    important: bool = False
    """The user is told if it does not fit."""
    group: str = ""
    """Additions that follow each other in one group are added together or not at all."""
    reason: str = ""
    """Why it was offered, for `explain` and `why`. It is stored, so it must not quote a memory."""
    shown: str = ""
    """Names it to the user, in place of `label`. It is not stored."""


class Notice(Struct, frozen=True):
    """A line for the user alone, which a feature may return among its additions."""

    text: str


class Reply(Struct, frozen=True, kw_only=True):
    context: str = ""
    """To add to the model's context."""
    replacement: str = ""
    """To give the model in place of the tool's result."""
    notice: str = ""
    """To show to the user alone."""
    serves_lessons: bool = False
    """Somtum serves the event's `lesson_dirs`, so the agent's own lessons would be doubles."""


# --- What a transcript holds


class Version(Struct, frozen=True):
    """The state of a transcript."""

    tag: str
    """Changes whenever the transcript does."""
    modified_at: float


class Bookmark(Struct, frozen=True):
    """Where a reader stopped, in its own encoding. It is stored, so it must hold none of the session's text."""

    data: bytes


class Transcript(Struct, frozen=True, kw_only=True):
    agent: str
    session: str
    path: Path
    """It need not be a file: see `Harness.version`."""
    directory: str | None
    """Where the session started."""
    subagent: str = ""
    """Set on a subagent's own file. `session` is then its parent's."""


TurnKind = Literal["prompt", "relayed", "prose", "call", "result", "added", "boilerplate"]


class Turn(Struct, frozen=True, kw_only=True, gc=False):
    """One piece of a conversation.

    prompt       what the person typed: also queued prompts, answers to questions, reasons for a rejection
    relayed      a prompt that may be anyone's text: a headless run's, a subagent's, an inlined file
    prose        what the agent said
    call         a tool call; `text` is its command, or else its arguments
    result       a tool's result, which repeats its call's `tool`, `action`, `command` and `paths`
    added        what a hook added, ours included
    boilerplate  the harness's own text: instructions, reminders, nudges, compaction summaries
    """

    key: str
    """The same in a fork's copy and after a rewrite: the agent's id, or else `kit.jsonl.identity`."""
    at: float
    kind: TurnKind
    text: str
    tool: str = ""
    action: Action = "other"
    command: str = ""
    paths: tuple[str, ...] = ()
    """As the transcript has them."""
    whole: bool = False
    """A read of whole files, with no offset or limit."""
    failed: bool = False
    subagent: str = ""
    """Set where a subagent's turns sit inside its parent's file."""
    branch: str | None = None
    """The branch at the time, if the transcript says."""
    withheld: bool = False
    """Somtum sets it on a blank, which stands for a turn that nothing may learn from."""


class Undone(Struct, frozen=True):
    """The user took these turns back, by a rewind or an undo. It may come at any time after them."""

    keys: tuple[str, ...]
    before_bookmark: bool = False
    """More may have been taken back, which was read before. The transcript is then read again whole."""
    removed: bool = False
    """The agent deleted them, so all that this reading lacks was taken back. Only for a reading from the start."""


class Usage(Struct, frozen=True, kw_only=True, gc=False):
    input: int = 0
    """Uncached."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is billed at the one-hour rate."""

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.context + self.output


class Request(Usage, frozen=True, kw_only=True, gc=False):
    """One model request of an agent. It follows the turns that it read, and precedes its tools' results.

    A reader may yield a key again with larger counts. The largest holds.
    """

    key: str
    """The same in every file that holds this request, and in no other request."""
    at: float
    model: str
    inherited: bool = False
    """Copied from the session that this one was forked from."""
    compaction: bool = False
    subagent: str = ""
    """Set where a subagent's requests sit inside its parent's file."""
    tier: str = ""
    """The service tier, if it has prices of its own: `fast`, `priority`, `flex` or `batch`."""
    aside: bool = False
    """Made while answering another request, as an advisor's is. It is no step of the conversation."""
    context_size: int = 0
    """Set where the counts are the sum of several passes over the context: its size at the last one."""
    replaces: str = ""
    """The key under which an earlier release of the reader gave this request, if that differs."""


class Compaction(Struct, frozen=True, gc=False):
    """From here on, the turns before are out of the context."""

    at: float


class RunningTotal(Usage, frozen=True, kw_only=True, gc=False):
    """The agent's own count of the session so far, less what a fork inherited. The last one holds."""

    with_subagents: bool = False


class Saving(Struct, frozen=True, kw_only=True, gc=False):
    """An output that the agent itself kept out of its context. A reader yields each one once."""

    tokens: int
    label: str


class Gap(Struct, frozen=True, gc=False):
    """The transcript starts in mid-conversation: its first request read turns that it lacks."""


class Loaded(Struct, frozen=True, kw_only=True, gc=False):
    """An instructions file, or a part of an MCP server's description, that the agent put into the context."""

    kind: Literal["instructions", "server"]
    name: str
    """The file's path, or the server's name as it appears in its tools' names."""
    tokens: int
    """An estimate."""


class Limit(Struct, frozen=True, kw_only=True, gc=False):
    """One of the plan's usage windows, as the vendor reported it. Readers yield it also without `turns`."""

    window_minutes: int
    used_percent: float
    resets_at: float | None
    at: float
    pool: str = ""
    """Set for a window that covers only some models."""


Record = Turn | Undone | Request | Compaction | RunningTotal | Saving | Gap | Loaded | Limit


class Status(Struct, frozen=True, kw_only=True):
    """What an agent passes to its status line."""

    session: str
    transcript: str | None = None
    context: int | None = None
    cost_usd: float | None = None
    """The session's, by the agent's own count."""
    cache_expires_at: float | None = None
    limits: tuple[Limit, ...] = ()


# --- Memories

Kind = Literal["rule", "decision", "bugfix", "learning", "command", "other"]
Speaker = Literal["user", "agent", "tool"]
Origin = Literal["typed", "captured", "agent", "imported", "synced"]


class Evidence(Struct, frozen=True):
    quote: str
    speaker: Speaker


class Confirmation(Struct, frozen=True, kw_only=True):
    """A later time at which the same thing was said."""

    at: datetime
    agent: str | None = None
    session: str | None = None
    clone: str | None = None
    correction: Literal["missed", "ignored"] | None = None
    """The user had to repeat a rule. It was `ignored` if that session had been given it."""


class Revision(Struct, frozen=True, kw_only=True):
    """What a memory said before an edit. `at` is when that wording was written."""

    at: datetime
    kind: Kind
    title: str
    body: str = ""
    files: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    evidence: Evidence | None = None
    """From the memory's `session`. Sync never sends it."""


WORDING = ("kind", "title", "body", "files", "tags")
"""The fields of a memory whose earlier values are kept in its history."""


class Memory(Struct, frozen=True, kw_only=True):
    id: str
    kind: Kind = "other"
    title: str
    body: str = ""
    files: tuple[str, ...] = ()
    """Files, folders and globs, relative to the project's root, with forward slashes."""
    commands: tuple[str, ...] = ()
    """Starts of the commands that it is about."""
    errors: tuple[str, ...] = ()
    """Fragments of the errors that it is about."""
    tags: tuple[str, ...] = ()
    scope: Literal["project", "global"] = "project"
    project: str | None = None
    """None for a global memory."""
    created_at: datetime
    """When it was said, which for an old session is long before it was stored."""
    updated_at: datetime
    worded_at: datetime | None = None
    """When its present wording was written, if that was after `created_at`."""
    origin: Origin = "typed"
    evidence: Evidence | None = None
    agent: str | None = None
    session: str | None = None
    branch: str | None = None
    """The unmerged branch on which it was learned. None: it holds on every branch."""
    commit: str | None = None
    """That branch's tip at the time, if it had commits of its own."""
    file_hashes: dict[str, str] = {}
    """A hash of each of its files, as they were when it was last confirmed."""
    pinned: bool = False
    private: bool = False
    author: str | None = None
    """Set only when it is someone else's."""
    clone: str | None = None
    """The clone in which it was learned, as `projects` names it. It means nothing on another machine."""
    verified: bool = False
    """A captured rule whose title was checked to say what the user said, or their words from their own remote."""
    imported: bool = False
    """Its `origin` says that it was typed, but only a file or a team's remote claims so."""
    reviewed_at: datetime | None = None
    """When the user last kept it in `review`."""
    held: Literal["unknown_origin", "like_forgotten", "not_said"] | None = None
    """Why it waits in `review`. Until the user decides, it is neither injected nor synced."""
    conflicts_with: tuple[str, ...] = ()
    """Older memories that it may replace. Until the user decides, both are given, this one first."""
    source_tokens: int = 0
    """Its share of the transcript that it came from."""
    confirmations: tuple[Confirmation, ...] = ()
    history: tuple[Revision, ...] = ()
    superseded_by: str | None = None
    also_superseded_by: tuple[str, ...] = ()
    """Earlier replacements, each of which may hold on another branch."""
    deleted_at: datetime | None = None
    forgotten_here: bool = False
    """It was forgotten with all the rest, on this machine only. Sync does not pass that on."""
    rewound: bool = False
    """It was forgotten because its turn was taken back. So it may be learned again."""
    purged: bool = False
    fingerprints: tuple[str, ...] = ()
    """Only once purged: hashes of what it said, so that it is not extracted again."""

    @property
    def wording(self) -> Revision:
        """The present one, with the time at which it was written."""
        fields = {name: getattr(self, name) for name in WORDING}
        return Revision(at=self.worded_at or self.created_at, evidence=self.evidence, **fields)

    @property
    def successors(self) -> tuple[str, ...]:
        return (self.superseded_by, *self.also_superseded_by) if self.superseded_by else ()


class Note(Struct, frozen=True, kw_only=True):
    """A memory as another tool, or a Markdown list, holds it. Its text may have any length."""

    title: str
    body: str = ""
    kind: Kind = "other"
    files: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    key: str = ""
    """What stays the same when the note is reworded. Without one, a note is known by its text."""
    at: datetime | None = None
    project: str = ""
    """The other tool's name for its project. Without one, it goes to the current project."""
    folders: tuple[Path, ...] = ()
    """The folders that the name may stand for, if the tool can tell."""
    session: str = ""
    """The agent's id of the session that it came from."""


class NoteSource(Struct, frozen=True):
    """Another tool's store, for `somtum import --from NAME`."""

    name: str
    title: str
    module: str
    """It has `locate()`, which gives the store's path or None, and `read(path)`, which gives its `Note`s."""

    def locate(self) -> Path | None:
        return import_module(self.module).locate()  # type: ignore[no-any-return]

    def read(self, path: Path) -> list[Note]:
        return list(import_module(self.module).read(path))


# --- Somtum's own model calls


class Call(Struct, frozen=True, kw_only=True):
    system: str
    prompt: str
    max_output: int
    schema: dict[str, Any] | None = None
    """A JSON Schema for the answer, in the strict form: every key required, no others allowed."""
    timeout: float = 120


class Completion(Struct, frozen=True, kw_only=True):
    text: str
    """JSON, if the call had a schema and the model obeyed it."""
    usage: Usage | None
    """As the API reported it. None if it did not."""
    model: str | None = None
    """As the API reported it."""


class BackendError(SomtumError):
    """The call failed. `usage` is what it cost: `Usage()` for a clean refusal, None where nobody knows.

    `retry_at` is when the server said to come back. The work then waits, and has not failed.
    """

    def __init__(self, message: str, usage: Usage | None = None, retry_at: float | None = None) -> None:
        super().__init__(message)
        self.usage, self.retry_at = usage, retry_at


class NotNowError(SomtumError):
    """The call cost nothing, and its work should wait: until `retry_at`, or if that is 0, for the user."""

    def __init__(self, message: str, retry_at: float = 0) -> None:
        super().__init__(message)
        self.retry_at = retry_at


# --- Set-up and health


class Setup(Struct, frozen=True, kw_only=True):
    """What a harness needs to install Somtum into its agent."""

    command: tuple[str, ...]
    """Runs Somtum from anywhere. Append `hook NAME` or `mcp`."""
    home: Path
    """Somtum's home."""
    resident: bool
    """Use the resident engine, if this version of the agent can."""
    outputs: Path | None
    """Where large outputs are saved, if that is on. The agent must be able to read there unasked."""
    statusline: bool = False
    """Add Somtum's status line, if the agent can show one and has none. One that is there stays either way."""


class Finding(Struct, frozen=True):
    level: Literal["ok", "advice", "fault"]
    subject: str
    message: str
    fix: str = ""
    """A command, wherever one will do."""


class Command(Struct, frozen=True):
    name: str
    summary: str
    target: str
    """`module:name` of a click command, imported only when it runs."""
