"""The wheel, installed outside the checkout under a path with a space, works as the README says."""

import sys

from rig import programs
from rig.claude import Claude
from rig.doctor import troubles


def test_the_wheel_works_in_an_empty_home(machine, server):
    uv, place = [sys.executable, "-m", "uv"], machine.folder / "my tools"
    programs.install(*uv, "build", "--wheel", "--out-dir", machine.folder, programs.REPOSITORY)
    programs.install(*uv, "venv", "--python", sys.executable, place)
    programs.install(*uv, "pip", "install", "--compile-bytecode", "--python", place, *machine.folder.glob("*.whl"))
    somtum, claude = place / "bin/somtum", Claude(machine, server)

    assert "Always use pnpm" in machine.run(somtum, "demo").stdout
    machine.run(somtum, "init", "-y", "--backend", "local", "--agent", "claude-code", "--agent", "gptme")
    assert "my tools" in (claude.folder / "settings.json").read_text()
    machine.run(somtum, "remember", "Invoices are rounded half even")
    claude.ask("how are invoices rounded?")
    assert "half even" in server.requests[-1].text
    assert "fault" not in machine.run(somtum, "doctor").stdout
    assert "postgres" in machine.run(somtum, "config", "set", "sync.remote", f"postgresql://{server.url[7:]}/x").stdout
    assert "[postgres]" in machine.run(somtum, "sync", "-y", check=False).stderr
    machine.run(somtum, "uninstall")
    assert troubles(machine, "Claude Code")
