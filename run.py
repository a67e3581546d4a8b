"""Try or test Somtum from a checkout, with nothing installed but Python 3.11+ and git.

    python3 run.py demo [--serve]
    python3 run.py test [-- PYTEST ARGUMENTS]

Each makes an environment of its own under .cache/, and changes nothing else.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
JOBS = {"demo": (["--editable", str(ROOT)], ["somtum", "demo"]), "test": (["tox"], ["tox", "-c", str(ROOT)])}


def main() -> int:
    job, *arguments = sys.argv[1:] or [""]
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is the first thing that an old Python meets
        sys.exit("Somtum needs Python 3.11 or later.")
    if job not in JOBS:
        sys.exit(__doc__)
    packages, command = JOBS[job]
    folder = ROOT / ".cache" / job
    python = str(folder / ("Scripts" if os.name == "nt" else "bin") / "python")
    ready, wanted = folder / "ready", (ROOT / "pyproject.toml").read_bytes()
    if not ready.exists() or ready.read_bytes() != wanted:
        print(f"Setting up {folder} ...", file=sys.stderr)
        venv.create(folder, with_pip=True, clear=True, symlinks=os.name != "nt")
        if subprocess.call([python, "-m", "pip", "install", "--quiet", *packages]):
            sys.exit("pip could not install what is needed. See above.")
        ready.write_bytes(wanted)
    return subprocess.call([python, "-m", *command, *arguments])


if __name__ == "__main__":
    sys.exit(main())
