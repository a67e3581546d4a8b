"""What Somtum's own processes do before any other import. `somtum/__init__.py` imports this first."""

import gc
import os
import sys


def _is_somtums_process() -> bool:
    started_as = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else os.path.basename(sys.argv[0])  # noqa: PTH119
    return started_as.partition(".")[0] == "somtum"


def _ignore_projects_modules() -> None:
    """Hooks inherit the agent's environment. With `PYTHONPATH=.`, a project's `queue.py` would hide Python's.

    To search such a folder last is not enough: its `google.py` would still hide a namespace package.
    Only a folder with installed packages in it, such as a plugin, is searched, and last.
    """
    added = set(map(os.path.abspath, os.environ["PYTHONPATH"].split(os.pathsep)))
    added.discard(os.path.dirname(os.__file__))  # noqa: PTH120
    kept = (each for each in sys.path if each not in added or _has_packages(each))
    sys.path[:] = sorted(kept, key=added.__contains__)


def _has_packages(folder: str) -> bool:
    try:
        return any(name.endswith((".dist-info", ".egg-info", ".so", ".pyd")) for name in os.listdir(folder))  # noqa: PTH208
    except OSError:
        return False


def _shorten_imports() -> None:
    """For a process that lives a fraction of a second, nearly all of them spent on imports."""
    gc.disable()
    # msgspec imports this wherever it is installed, and does not need it. Other libraries do, so it is put back.
    if sys.modules.setdefault("typing_extensions", None) is None:  # type: ignore[arg-type]
        import msgspec  # noqa: F401

        del sys.modules["typing_extensions"]


if _is_somtums_process():
    gc.set_threshold(50_000)  # At the default of 700, a command spends much of its time finding no garbage.
    if os.environ.get("PYTHONPATH"):
        _ignore_projects_modules()
    if sys.argv[1:2] in (["statusline"], ["hook"]) and "--stream" not in sys.argv:
        _shorten_imports()
