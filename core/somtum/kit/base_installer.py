"""What every installer has: whole files of Somtum's own, and the findings for `doctor`."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from somtum.kit.harness import PackageHarness
from somtum.model import Finding, Request, Setup, Turn

OWN_FILE = "Written by somtum init. Remove this line to keep your changes."


class BaseInstaller:
    def __init__(self, harness: PackageHarness) -> None:
        self.harness, self.init = harness, f"somtum init --agent {harness.name}"

    def own_files(self) -> dict[Path, str]:
        """Whole files to install, such as a slash command. Each must hold `OWN_FILE`: one without it is the user's."""
        return {}

    def problems(self, setup: Setup) -> Iterator[Finding]:
        """The checks that are particular to this agent."""
        return iter(())

    def finding(self, level: Literal["ok", "advice", "fault"], message: str, fix: str = "") -> Finding:
        return Finding(level, self.harness.title, message, fix)

    def _own_contents(self, *, wanted: bool) -> dict[Path, bytes | None]:
        contents = {}
        for path, text in self.own_files().items():
            present = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else None
            if present != (text if wanted else None) and (OWN_FILE in (present or "") or not os.path.lexists(path)):
                contents[path] = text.encode() if wanted else None
        return contents

    def _findings(self, setup: Setup, faults: Iterable[str], healthy: str) -> list[Finding]:
        """`init` mends the `faults`."""
        found = [*(self.finding("fault", fault, self.init) for fault in faults), *self.problems(setup)]
        with contextlib.suppress(OSError):  # A plugin's `problems` can say more about what cannot be read at all.
            found += self._unread()
        return found or [self.finding("ok", healthy)]

    def _unread(self) -> Iterator[Finding]:
        """A format that has changed would otherwise show only as zeros."""
        newest = max(self.harness.versions(), key=lambda each: each[1].modified_at, default=None)
        if not newest:
            return
        records = list(islice(self.harness.read(newest[0]), 500))
        answered = any(isinstance(each, Turn) and each.kind in ("prose", "call") for each in records)
        if not self.harness.describe(newest[0]) or (
            answered and not any(isinstance(each, Request) for each in records)
        ):
            message = (
                f"Its newest session, {newest[0]}, has an unknown format or no token counts, so it is not counted."
            )
            yield self.finding("advice", message, f"Upgrade Somtum and {self.harness.title}.")
