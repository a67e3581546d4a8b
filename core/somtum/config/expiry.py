"""The files that savers keep in Somtum's home, in a folder for each project, do not stay for ever."""

import time
from pathlib import Path

from somtum.config import home
from somtum.kit import files

KEPT_DAYS = 7


def expired(folder: str) -> list[Path]:
    limit = (time.time() - KEPT_DAYS * 86_400) * 1e9
    return [path for path in home.path(folder).glob("*/*") if (stamp := files.stamp(path)) and stamp[0] < limit]


def expire(folder: str) -> None:
    for path in expired(folder):
        path.unlink(missing_ok=True)
