"""Runs `somtum sync -y`, and is killed just after the nth call of a function: `killer.py module:name n`."""

import itertools
import os
import signal
import sys
from pkgutil import resolve_name

from somtum.cli import main

owner, _, name = sys.argv[1].rpartition(".")
holder, fatal, calls = resolve_name(owner), int(sys.argv[2]), itertools.count(1)
real = getattr(holder, name)


def doomed(*arguments, **options):
    result = real(*arguments, **options)
    if next(calls) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return result


setattr(holder, name, doomed)
sys.argv[1:] = ["sync", "-y"]
main.run()
