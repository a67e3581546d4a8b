"""A program in a pseudo-terminal."""

import os
import re
import select
import subprocess
import sys
import termios
import time
from itertools import cycle

_ATTACH = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
_ESCAPES = re.compile(r"\x1b\[[0-9;?<>]*[a-zA-Z]")


class Terminal:
    def __init__(self, machine, *command, env=None):
        self._screen, self._device = os.openpty()
        termios.tcsetwinsize(self._device, (40, 200))
        environ = machine.environ | {"TERM": "xterm-256color"} | (env or {})
        environ = {name: value for name, value in environ.items() if value is not None}
        arguments = [sys.executable, "-c", _ATTACH, *map(str, command)]
        self._process = subprocess.Popen(arguments, stdin=self._device, env=environ, cwd=machine.project)
        self._written = b""

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._process.kill()
        self._process.wait()
        os.close(self._screen)
        os.close(self._device)

    @property
    def text(self):
        """All that it has written. A program may move the cursor in place of a space, so spaces are left out."""
        self._read(0)
        return re.sub(r"\s", "", _ESCAPES.sub("", self._written.decode(errors="replace")))

    def _read(self, seconds):
        """A program stalls while its output is not read, or its question for the cursor's place is not answered."""
        until = time.monotonic() + seconds
        while select.select([self._screen], [], [], max(until - time.monotonic(), 0))[0]:
            self._written += (new := os.read(self._screen, 65_536))
            self.type("\x1b[1;1R" * new.count(b"\x1b[6n"))

    def type(self, keys):
        os.write(self._screen, keys.encode())

    def press(self, keys, until):
        """Type, and wait for a pattern. What was written before is forgotten."""
        self.wait_for("")
        self._written = b""
        self.type(keys)
        self.wait_for(until)

    def send(self, line, until):
        """Type a line, press Enter once it shows, and wait for a pattern. What was written before is forgotten."""
        self.press(line, until=re.escape(line.replace(" ", "")))
        self.type("\r")
        self.wait_for(until)

    def wait_for(self, pattern):
        """The match, in `text`. A program redraws only the cells that change, unless its window is resized."""
        deadline = time.monotonic() + 90
        for width in cycle((199, 200)):
            if match := re.search(pattern, self.text):
                break
            assert time.monotonic() < deadline, f"{pattern} never appeared in: {self.text[-2000:]}"
            termios.tcsetwinsize(self._device, (40, width))
            self._read(0.5)
        return match
