"""SOMTUM_DISABLE under the background server that Codex's terminals share.

Hooks there get the environment of whichever launch started the server, perhaps days ago. What counts is the
environment of the `codex` that the user typed, so that process is looked up.
"""

import contextlib
import os
from functools import cache
from pathlib import Path

import psutil

from somtum.kit import switch
from somtum_codex import places
from somtum_codex.arguments import Launch

_SWITCH = "SOMTUM_DISABLE"


@cache
def above_us() -> psutil.Process | None:
    """The shared server, if that is the nearest Codex above this process."""
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process().parents():
            if process.name().startswith("codex"):
                return process if "--managed-daemon" in process.cmdline() else None
    return None


def drop_stale_switch(server: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        if _SWITCH in server.environ():
            os.environ.pop(_SWITCH, None)


def launched_disabled(directory: str) -> bool:
    """Codex does not say which terminal a session belongs to. Where it could be a disabled one, it is."""
    here: list[bool] = []
    elsewhere: list[bool] = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.name().startswith("codex") and (launch := Launch(process.cmdline()[1:])).may_use_daemon:
                environ = process.environ()
                if (environ.get("HOME"), places.home(environ)) == (os.environ.get("HOME"), places.home()):
                    same = Path(process.cwd(), launch.value("--cd")).resolve() == Path(directory).resolve()
                    (here if same else elsewhere).append(switch.says_off(environ))
    return any(here or elsewhere)
