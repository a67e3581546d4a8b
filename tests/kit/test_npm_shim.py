"""The shims are written by npm's own code. Linux cannot run one, so a program that starts was started without it."""

import json

import pytest

from rig import programs
from somtum.kit import foreground, processes

ARGUMENTS = ['{"type": "object"}', "two\nlines", "", "a & b %PATH%"]
PRINT = "require('fs').writeFileSync('seen.json', JSON.stringify(process.argv.slice(2)))"
STARTS = {
    "run": lambda command, m: processes.run(command, timeout=60, directory=m.project),
    "run_until": lambda command, m: processes.run_until(
        "never", command, timeout=60, stdin="", environ=m.environ, directory=m.project
    ),
    "foreground": lambda command, m: foreground.run(command, m.project, m.environ),
}


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("first_line", ["#!/usr/bin/env node", "#!/usr/bin/env -S node --no-warnings", "// A binary"])
def test_arguments_reach_the_program_whole(machine, start, first_line):
    machine.put_on_path(node := programs.system_program("node"))
    target, shim = machine.folder / "my npm/node_modules/@acme/agent/cli", machine.folder / "my npm/agent"
    target.parent.mkdir(parents=True)
    target.write_text(f"{first_line}\n{PRINT}")
    write = "require(require.resolve('cmd-shim', {paths: [process.argv[1]]}))(...process.argv.slice(2))"
    places = [programs.system_program("npm").resolve().parent, target, shim]
    machine.run(node, "-e", write, *places)
    target.write_text(f"#!{node}\n{PRINT}")
    target.chmod(0o755 if "binary" in first_line else 0o644)
    STARTS[start]([f"{shim}.cmd", *ARGUMENTS], machine)
    assert json.loads((machine.project / "seen.json").read_text()) == ARGUMENTS
