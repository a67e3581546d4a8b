"""SOMTUM_DISABLE under the background server that Codex's terminals share.

Hooks there get the environment of whichever launch started the server, perhaps days ago. What counts is the
environment of the `codex` that the user typed, so that process is looked up.
"""

import contextlib
import os
from functools import cache
from pathlib import Path

import psutil

from somtum.kit import off_switch
from somtum_codex import paths
from somtum_codex.arguments import Launch


@cache
def is_our_parent() -> bool:
    """Whether the nearest Codex above this process is the shared server. If so, its variable is dropped."""
    with contextlib.suppress(psutil.Error):
        codex = next((each for each in psutil.Process().parents() if each.name().startswith("codex")), None)
        if codex and "--managed-daemon" in codex.cmdline():
            if "SOMTUM_DISABLE" in codex.environ():
                os.environ.pop("SOMTUM_DISABLE", None)
            return True
    return False


def launched_disabled(directory: str) -> bool:
    """Codex does not say which terminal a session belongs to. Where it could be a disabled one, it is."""
    here: list[bool] = []
    elsewhere: list[bool] = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.name().startswith("codex") and (launch := Launch(process.cmdline()[1:])).may_use_daemon:
                environ = process.environ()
                if (environ.get("HOME"), paths.home(environ)) == (os.environ.get("HOME"), paths.home()):
                    same = Path(process.cwd(), launch.value("--cd")).resolve() == Path(directory).resolve()
                    (here if same else elsewhere).append(off_switch.says_off(environ))
    return any(here or elsewhere)
