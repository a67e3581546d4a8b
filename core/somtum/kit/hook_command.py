"""The command by which an agent starts a one-shot hook: how to write it, know it again, and run it."""

import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import Literal

from somtum.kit.jsonfile import Json

WINDOWS = sys.platform == "win32"


def shell_line(words: Sequence[str], variables: Mapping[str, str]) -> str:
    """For a POSIX shell."""
    return "".join(f"{name}={shlex.quote(value)} " for name, value in variables.items()) + shlex.join(words)


class HookCommand:
    def __init__(self, agent: str, shielded: bool, windows_shell: Literal["none", "powershell"]) -> None:
        self._agent, self._windows_shell = agent, windows_shell
        if WINDOWS:
            self._start, self._end = ("try { ", " 2>$null } catch {}; exit 0") if shielded else ("", "")
        elif shielded:
            # Somtum holds none of the agent's pipes, so they close when the agent ends the shell.
            self._start = "exec 2>/dev/null; somtum_reply=$("
            self._end = """) && printf '%s\\n' "$somtum_reply" || true"""
        else:
            # Exit 2 blocks the prompt, and a Python that has been replaced by an older one exits 2.
            self._start, self._end = "", " || exit 1"

    def handler(self, program: Sequence[str], variables: Mapping[str, str]) -> Json:
        hook = ["hook", self._agent]
        if not WINDOWS:
            line = shell_line([*program, *hook], variables)
        elif self._windows_shell == "powershell":
            assignments = "".join(f"$env:{name} = {_for_powershell(value)}; " for name, value in variables.items())
            line = " ".join([f"{assignments}&", *map(_for_powershell, program), *hook])
        else:
            home = [f"--home={variables['SOMTUM_HOME']}"] if variables else []
            return {"type": "command", "command": program[0], "args": [*program[1:], *hook, *home]}
        return {"type": "command", "command": f"{self._start}{line}{self._end}"}

    def is_all_of(self, handler: Json) -> bool:
        """Also with a comment after it. Not with another command, which the user would lose."""
        end = rf"(?: --home=.*| \|\| exit 1|{re.escape(self._end)})?[\s;]*(?:#.*\s*)*$"
        return bool(re.search(rf" hook {re.escape(self._agent)}{end}", _words(handler)))

    def is_in(self, handler: Json) -> bool:
        return bool(re.search(rf"somtum\S* hook {re.escape(self._agent)}\b", _words(handler)))

    def arguments(self, handler: Json) -> tuple[str, ...]:
        """To start it as the agent does, but so that a failure shows."""
        if "args" in handler:
            return handler["command"], *handler["args"]
        shell = ("powershell", "-NoProfile", "-Command") if WINDOWS else (shutil.which("sh") or "/bin/sh", "-c")
        return *shell, handler["command"].removeprefix(self._start).replace(self._end, "")


def _words(handler: Json) -> str:
    arguments = handler.get("args")
    return " ".join(map(str, [handler.get("command"), *(arguments if isinstance(arguments, list) else ())]))


def _for_powershell(word: str) -> str:
    """It also takes curly quotes for quotes."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
