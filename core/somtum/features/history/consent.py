"""What `init` needs in order to ask about history: whether to ask, and which sessions it would take in."""

from pathlib import Path

from msgspec import Struct

from somtum import config
from somtum.features.history import indexing
from somtum.sessions import archive


class Folder(Struct, frozen=True):
    """A work tree in which sessions ran."""

    root: Path
    sessions: int
    first: float
    last: float


def is_decided() -> bool:
    return "history.enabled" in config.flattened(config.written(None))


def decide(enabled: bool) -> None:
    with config.editing(None) as settings:
        settings.setdefault("history", {})["enabled"] = enabled


def folders() -> list[Folder]:
    """Those that would be indexed, the latest first."""
    times: dict[Path, list[float]] = {}
    for job in indexing.transcripts(None):
        own = config.flattened(config.written(job.project.id))
        if (
            job.project.settings.enabled
            and own.get("history.enabled", True)
            and job.modified_at >= archive.earliest(job.project.id)
            and not archive.is_barred(job.transcript.agent, job.transcript.session)
        ):
            times.setdefault(job.project.root, []).append(job.modified_at)
    return [Folder(root, len(each), min(each), max(each)) for root, each in times.items()]
