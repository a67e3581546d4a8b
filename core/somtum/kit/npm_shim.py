"""Start the program behind npm's `.cmd` file on Windows.

That file runs in cmd.exe, which cuts an argument at a line break, drops the quotes in JSON, and runs what follows `&`.
"""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

_LAST_LINE = r'(?m)(?:^|"%_prog%" ([^"\n]*))"%dp0%\\([^"\n]+)" +%\*$'


def bypassed(command: Sequence[str]) -> Sequence[str]:
    """The same command without the shim. Any other command comes back as it is."""
    if not command[0].lower().endswith(".cmd"):
        return command
    shim = Path(command[0])
    text = shim.read_text(encoding="utf-8", errors="replace")
    if not (found := re.search(_LAST_LINE, text)):
        return command
    target = str(shim.parent.joinpath(*found[2].split("\\")))
    if found[1] is None:
        return [target, *command[1:]]
    node = 'SET "_prog=node"' in text and (shutil.which(shim.with_name("node.exe")) or shutil.which("node"))
    return [str(node), *found[1].split(), target, *command[1:]] if node else command
