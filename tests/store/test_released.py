"""What users stored with a release opens, whole, in every later one. Never change these files: add a migration."""

import json
import shutil
from pathlib import Path

import pytest

from rig.releases import FILES, REMOTE

RELEASES = sorted(Path(__file__).with_name("released").iterdir())
OF_TODAY = {"spent_today"}


def assert_holds(now, then, where):
    """A later release may say more."""
    if isinstance(then, dict):
        for key in then.keys() - OF_TODAY:
            assert_holds(now[key], then[key], f"{where}.{key}")
    elif isinstance(then, list):
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{number}]")
    else:
        assert now == then, where


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_store_opens_whole_and_works(machine, release):
    shutil.copytree(release, machine.somtum_home)
    machine.commit(FILES)
    machine.git("remote", "add", "origin", REMOTE)
    for command, then in json.loads((release / "reports.json").read_bytes()).items():
        assert_holds(machine.json(*command.split()), then, command)
    assert "half even" in machine.prompt("how are invoices rounded?", session="later")
    machine.somtum("config", "set", "extraction.backend", "local")
    machine.somtum("capture")
    assert "pnpm" in machine.json("search", "pnpm")[0]["title"]
