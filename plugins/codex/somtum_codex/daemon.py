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


def launches(directory: str) -> list[tuple[Launch, dict[str, str]]]:
    """Each terminal that a session could belong to, with its environment. Codex does not say which it is."""
    here: list[tuple[Launch, dict[str, str]]] = []
    elsewhere: list[tuple[Launch, dict[str, str]]] = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.name().startswith("codex") and (launch := Launch(process.cmdline()[1:])).may_use_daemon:
                environ = process.environ()
                if (environ.get("HOME"), paths.home(environ)) == (os.environ.get("HOME"), paths.home()):
                    same = Path(process.cwd(), launch.value("--cd")).resolve() == Path(directory).resolve()
                    (here if same else elsewhere).append((launch, environ))
    return here or elsewhere


def launched_disabled(directory: str) -> bool:
    """Where it could be a disabled one, it is."""
    return any(off_switch.says_off(environ) for _, environ in launches(directory))
