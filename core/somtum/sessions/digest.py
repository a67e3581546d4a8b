"""The digest: the little of a transcript in which a lasting fact can show.

It depends only on the turns so far, so a transcript that has grown gives the same lines and then more.
"""

import re
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from somtum.kit import fence
from somtum.model import Record, Turn
from somtum.projects import file_paths
from somtum.sessions import file_contents
from somtum.sessions.withheld import cursor_key, turn_key
from somtum.settings import Settings
from somtum.text import excerpts
from somtum.text.redaction import redact

HUGE_PASTE = 40_000
"""Characters. A longer prompt keeps its two ends."""
_RELAYED = 20_000
_ARGUMENTS = 300
_PART = 2000
_MAX_SEEN = 200_000
_OWN_COMMAND = re.compile(
    r"\bsomtum(?:\.exe)?[\"']? +(?:-C *(?:\"[^\"]*\"|'[^']*'|\S+) +)?(?:tool +)?(?:history|handoff)\b"
)

Role = Literal["user", "relayed", "agent", "ran", "edited", "output", "error"]


class Line(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What the digest keeps of one turn. Its text is redacted."""

    turn: str
    part: int = 0
    """A long text comes in several parts, so that it can be sent under any budget."""
    at: float
    role: Role
    text: str
    failed: bool = False
    """On a command."""
    branch: str | None = None
    stands_for: int = 0
    """Roughly, the tokens of transcript since the line before."""

    @property
    def key(self) -> int:
        return cursor_key(self.turn) + self.part


def joined(lines: Iterable[Line]) -> list[Line]:
    """With the parts of each long text made one again."""
    whole: list[Line] = []
    for line in lines:
        if whole and (whole[-1].turn, whole[-1].role) == (line.turn, line.role):
            whole[-1] = replace(whole[-1], text=whole[-1].text + line.text)
        else:
            whole.append(line)
    return whole


def lines(records: Iterable[Record], settings: Settings, root: str, branch: str | None = None) -> Iterator[Line]:
    """Stream a transcript's digest. `branch` is for turns that name none. Somtum's own calls give nothing."""
    digest = _Digest(settings, root)
    now, chars, first = time.time(), 0, True
    for turn in records:
        if not isinstance(turn, Turn) or turn.kind in ("added", "boilerplate") or _is_own_tool(turn):
            continue
        if first and turn.kind in ("prompt", "relayed") and _is_own_call(turn.text):
            return
        first = first and turn.kind in ("prompt", "relayed")
        chars += len(turn.text)
        parts = [(role, part) for role, text in digest.kept(turn) for part in _parts(text)]
        for number, (role, part) in enumerate(parts):
            yield Line(
                turn=turn_key(turn),
                part=number,
                at=turn.at if 0 < turn.at < now else now,
                role=role,
                text=part,
                failed=turn.failed,
                branch=turn.branch or branch,
                stands_for=chars // 4,
            )
            chars = 0


def _is_own_call(prompt: str) -> bool:
    """An agent through which Somtum called a model may have logged that call as a session."""
    return "<somtum-digest>\n" in prompt and "\n</somtum-digest>" in prompt


def _is_own_tool(turn: Turn) -> bool:
    """What Somtum's tools and its history give is stored already, or was erased."""
    return "somtum" in turn.tool or ("somtum" in turn.command and bool(_OWN_COMMAND.search(turn.command)))


def _parts(text: str) -> Iterator[str]:
    while len(text) > _PART:
        end = max(text.rfind("\n", _PART // 2, _PART), 0) or max(text.rfind(" ", _PART // 2, _PART), 0) or _PART
        yield text[:end]
        text = text[end:]
    if text:
        yield text


class _Digest:
    def __init__(self, settings: Settings, root: str) -> None:
        self._settings = settings
        self._root = root.rstrip("/\\")
        name = re.escape(self._root) if len(root) > 3 else "(?!)"
        self._root_in_text = re.compile(rf"cd [\"']?{name}/?[\"']? && |(?<![\w/]){name}[/\\](?=[\w.])")
        self._seen: set[int] = set()
        self._failing: set[str] = set()
        self._edited: set[str] = set()
        self._name = lru_cache(maxsize=4096)(lambda path: self._clean(file_paths.relative(path, root) or path))

    def kept(self, turn: Turn) -> Iterator[tuple[Role, str]]:
        if turn.kind == "prose":
            if (text := excerpts.prose(self._clean(turn.text))) and self._is_new(text):
                yield "agent", text
        elif turn.subagent or (turn.action == "plan" and turn.kind in ("call", "result")):
            return
        elif turn.kind == "prompt":
            yield "user", excerpts.ends(self._clean(turn.text), HUGE_PASTE)
        elif turn.kind == "relayed":
            yield "relayed", excerpts.ends(self._clean(turn.text), _RELAYED)
        elif turn.action == "other" and file_contents.is_file_tool(turn.tool):
            return
        elif turn.kind == "call":
            yield from self._call(turn)
        else:
            yield from self._result(turn)

    def _call(self, turn: Turn) -> Iterator[tuple[Role, str]]:
        if turn.action == "edit":
            names = [self._name(path) for path in turn.paths]
            yield "edited", excerpts.start(", ".join(name for name in names if name not in self._edited), _ARGUMENTS)
            self._edited.update(names)
        elif turn.action == "other":
            text = f"{turn.tool} {excerpts.start(self._short(turn.text), _ARGUMENTS // 2)}"
            if self._is_new(text):
                yield "ran", text

    def _result(self, turn: Turn) -> Iterator[tuple[Role, str]]:
        """A command goes with its result, since agents run several at once."""
        if turn.action in ("read", "search", "edit") and not (turn.failed and turn.command):
            return
        typed = "" if turn.action == "edit" else file_contents.without_written(self._short(turn.command))
        command, has_file = excerpts.command(typed, _ARGUMENTS), file_contents.printed_by(typed)
        if turn.failed:
            self._edited.clear()  # What is edited next may be the fix.
            text = excerpts.failure(self._short(turn.text), self._is_new, only_errors=has_file)
        elif has_file:
            text = ""
        else:
            text = excerpts.success(self._short(turn.text), self._is_new, reported=turn.action == "other")
        changed = turn.failed != (command in self._failing)
        (self._failing.add if turn.failed else self._failing.discard)(command)
        if command and (self._is_new(f"$ {command}") or changed or text):
            yield "ran", command
        yield "error" if turn.failed else "output", text

    def _clean(self, text: str) -> str:
        return fence.defuse(redact(fence.split(text)[0], self._settings)).strip()

    def _short(self, text: str) -> str:
        text = self._clean(text)
        return self._root_in_text.sub("", text) if self._root in text else text

    def _is_new(self, text: str) -> bool:
        """Whether this is the first time. The model need not read anything twice."""
        if (key := hash(text)) in self._seen:
            return False
        if len(self._seen) > _MAX_SEEN:
            self._seen.clear()
        self._seen.add(key)
        return True
