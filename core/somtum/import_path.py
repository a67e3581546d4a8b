"""Keep a project's own modules from standing in for Somtum's imports. `somtum/__init__.py` imports this first.

Hooks inherit the environment of the agent. With `PYTHONPATH=.`, a project's `queue.py` would hide Python's. So in
Somtum's own processes those folders are searched last. A plugin that is installed that way is still found.
"""

import os
import sys


def _is_somtums_process() -> bool:
    started_as = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else os.path.basename(sys.argv[0])  # noqa: PTH119
    return started_as.partition(".")[0] == "somtum"


if os.environ.get("PYTHONPATH") and _is_somtums_process():
    _added = set(map(os.path.abspath, os.environ["PYTHONPATH"].split(os.pathsep)))
    sys.path.sort(key=_added.__contains__)
