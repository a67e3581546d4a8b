"""Stores a little of everything with this version, for every later one to open.

    PYTHONPATH=tests python tests/store/make_release.py NEW_SCRATCH_FOLDER

The folder's path ends up in the database, so choose a plain one. Run it once for each release.
"""

import json
import os
import shutil
import sqlite3
import sys
from importlib.metadata import version
from pathlib import Path

from rig.embedding import with_model
from rig.machine import Machine
from rig.model_server import ModelServer
from rig.releases import FILES, REMOTE, REPORTS
from rig.sessions import Session, answer, fact, use_server


def fill(machine, server):
    with_model(machine).commit(FILES)
    machine.git("remote", "add", "origin", REMOTE)
    use_server(machine, server, more="  model: tiny\nprices: {tiny: {input: 1, output: 5}}")
    for key, value in [("injection.k", "2"), ("privacy.redact_patterns", r"ACME-\d+"), ("sync.author", "A")]:
        machine.somtum("config", "set", key, value)
    old = machine.json("remember", "Always squash", "--kind", "rule", "--pin")["id"]
    machine.somtum("remember", "Never squash", "--replaces", old)
    machine.somtum(
        "edit", machine.json("remember", "ข้าว is rice", "--global", "--tag", "thai")["id"], "--body", "Edited"
    )
    machine.somtum("forget", machine.json("remember", "Purged")["id"])
    machine.somtum("purge", "--older-than", "0d", "-y")
    machine.somtum("forget", machine.json("remember", "Forgotten", "--private")["id"])
    said = "Invoices are rounded half even"
    server.queue.append(answer(fact(said, said, files=["invoice.py"])))
    Session(machine, "captured", model="tiny").user(said).edited("invoice.py").pad().end()
    machine.somtum("remember", said)
    assert machine.prompt("how are invoices rounded?")
    machine.git("init", "-q", "--bare", remote := machine.folder / "remote.git")
    machine.somtum("config", "set", "sync.remote", remote)
    machine.somtum("sync", "-y")
    machine.somtum("config", "unset", "sync.remote")
    machine.somtum("config", "set", "budget.daily_tokens", "0")
    Session(machine, "waiting", model="tiny").user("Always use pnpm, never npm.").pad().end()
    shutil.rmtree(machine.home / ".claude")


def main(scratch):
    machine = Machine(scratch)
    os.environ.update(machine.environ)
    fill(machine, ModelServer())
    release = Path(__file__).with_name("released") / version("somtum")
    release.mkdir(parents=True)
    reports = {command: machine.json(*command.split()) for command in REPORTS}
    (release / "reports.json").write_text(json.dumps(reports, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    shutil.copy(machine.somtum_home / "config.yaml", release)
    sqlite3.connect(machine.somtum_home / "somtum.db").execute("VACUUM INTO ?", [str(release / "somtum.db")])
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main(sys.argv[1])
