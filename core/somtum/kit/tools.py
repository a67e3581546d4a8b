"""Say in a table what an agent's tools do, and turn their calls into `ToolCall`s."""

import os
import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum.kit.fields import string
from somtum.kit.transcripts import ToolCall
from somtum.model import Action

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)


def patched_files(patch: str) -> tuple[str, ...]:
    """The files that a patch in OpenAI's `apply_patch` format names."""
    return tuple(dict.fromkeys(_PATCHED.findall(patch)))


class ToolTable(Struct, frozen=True, kw_only=True):
    tools: Mapping[Action, tuple[str, ...]]
    shell: str
    """The tool whose `command` is for a POSIX shell."""
    path_keys: tuple[str, ...]
    """The arguments that name the file of a read or an edit. Without one, an edit is taken to be a patch."""
    range_keys: tuple[str, ...] = ("offset", "limit")
    folder_key: str = ""
    """The shell's argument for where it runs."""

    @property
    def matcher(self) -> str:
        """A regular expression for the tools that can bring up a memory."""
        return "|".join((*self.tools["read"], *self.tools["edit"], self.shell, *self.tools.get("run", ())))

    def call(self, tool: str, arguments: Mapping[str, Any]) -> ToolCall:
        command = string(arguments.get("command"))
        if tool == self.shell:
            use, folder = ToolCall.shell(tool, command), string(arguments.get(self.folder_key))
            return replace(use, paths=tuple(os.path.join(folder, path) for path in use.paths))  # noqa: PTH118
        action: Action = next((action for action, names in self.tools.items() if tool in names), "other")
        if action == "run" and command:
            return ToolCall(tool, command, action, command)
        paths = tuple(filter(None, (string(arguments.get(key)) for key in self.path_keys)))
        if action == "edit" and not paths:
            paths = patched_files("\n".join(map(string, arguments.values())))
        paths = paths if action in ("read", "edit") else ()
        whole = action == "read" and bool(paths) and not any(map(arguments.get, self.range_keys))
        return ToolCall(tool, msgspec.json.encode(arguments).decode(), action, paths=paths, whole=whole)
