"""Where gptme keeps its conversations: a folder each, which holds a log and the log's earlier states."""

import os
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from somtum import Transcript
from somtum.kit import jsonl

NAME = "gptme"
LOG = "conversation.jsonl"
LOSSLESS = "lossless.jsonl"
SAVINGS = "context-savings.jsonl"


class Chat(Struct, frozen=True):
    """A conversation's own settings."""

    name: str = ""
    workspace: str = ""
    interactive: bool = True
    tools: tuple[str, ...] = ()


class _Opening(Struct):
    role: str
    content: str


class _Subagent(Struct):
    parent_logdir: str


class _Step(Struct):
    session_id: str


_OPENING, _SUBAGENT, _STEP = map(msgspec.json.Decoder, (_Opening, _Subagent, _Step))


def logs() -> Path:
    if chosen := os.environ.get("GPTME_LOGS_HOME", "").strip():
        return Path(chosen)
    if data := os.environ.get("XDG_DATA_HOME", "").strip():
        return Path(data, "gptme", "logs")
    usual = Path.home() / ".local/share/gptme"
    native = {"darwin": "Library/Application Support/gptme", "win32": "AppData/Local/gptme/gptme"}.get(sys.platform)
    return (Path.home() / native if native and not usual.exists() else usual) / "logs"


def transcripts() -> Iterator[Path]:
    return logs().glob(f"*/{LOG}")


def folder_of(path: Path) -> Path:
    return path.absolute().parent if path.name == LOG else path.absolute()


def describe(path: Path) -> Transcript | None:
    folder = folder_of(path)
    if not list(records(folder / LOG, _OPENING, lines=5)):
        return None
    parent = parent_of(folder)
    return Transcript(
        agent=NAME,
        session=parent or folder.name,
        subagent=folder.name if parent else "",
        path=folder / LOG,
        directory=_workspace(folder),
    )


def companions(path: Path) -> list[Path]:
    folder = folder_of(path)
    return other_logs(folder) + ([folder / SAVINGS] if (folder / SAVINGS).exists() else [])


def other_logs(folder: Path) -> list[Path]:
    """Where messages go when the log is compacted, undone or edited."""
    lossless = [folder / LOSSLESS] if (folder / LOSSLESS).exists() else []
    return [*lossless, *sorted((folder / "views").glob("*.jsonl")), *sorted((folder / "branches").glob("*.jsonl"))]


def subagents(transcript: Transcript) -> list[Path]:
    found = transcript.path.parent.parent.glob(f"subagent-*/{LOG}")
    return sorted(path for path in found if parent_of(path.parent) == transcript.session)


def parent_of(folder: Path) -> str | None:
    """The session that started this subagent. None if it is no subagent, or gptme did not say."""
    if not folder.name.startswith("subagent-"):
        return None
    try:
        subagent = jsonl.decode((folder / "subagent-meta.json").read_bytes(), _SUBAGENT)
    except OSError:
        return None
    return Path(subagent.parent_logdir).name if subagent else None


def ancestors(folder: Path) -> list[Path]:
    """The conversations that `/fork` copied this one from, as far as they still exist.

    gptme marks no fork. But at each step its lessons note the log's folder, and a fork copies those notes.
    """
    names: set[str] = set()
    for step in records(folder / "lesson-emissions.jsonl", _STEP):
        if (name := Path(step.session_id).name) == folder.name:
            break
        names.add(name)
    return [folder.parent / name for name in sorted(names) if (folder.parent / name / LOG).exists()]


def chat(folder: Path) -> Chat:
    import tomllib

    try:
        text = (folder / "config.toml").read_text(encoding="utf-8-sig", errors="replace")
        return msgspec.convert(tomllib.loads(text).get("chat", {}), Chat)
    except FileNotFoundError:
        return Chat()  # Early releases wrote none.
    except (OSError, ValueError):
        return Chat(interactive=False)  # Nobody knows who wrote its prompts.


def _workspace(folder: Path) -> str | None:
    link = folder / "workspace"
    if link.is_symlink() or link.is_dir():
        return os.path.realpath(link)
    workspace = chat(folder).workspace
    return os.path.expanduser(workspace) or None  # noqa: PTH111 - Path would rewrite another system's path


def records(path: Path, decoder: "msgspec.json.Decoder[jsonl.T]", lines: int | None = None) -> Iterator[jsonl.T]:
    try:
        with path.open("rb") as stream:
            for line in islice(jsonl.lines(stream), lines):
                if (record := jsonl.decode(line, decoder)) is not None:
                    yield record
    except (FileNotFoundError, NotADirectoryError):
        return
