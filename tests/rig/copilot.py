"""The real GitHub Copilot CLI, on a throwaway machine, talking to the scripted server."""

import subprocess

from rig import programs
from rig.model_server import Say

VERSION = "1.0.102"
KEY = "made-up-copilot-key"
_QUIET = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}


def binary():
    """The native program inside the npm package, which needs no Node."""
    packages = programs.npm_program("@github/copilot", VERSION, "copilot").parents[1]
    return next(packages.glob("@github/copilot-*/copilot"))


def unpacked():
    """Its first run unpacks it into a cache, which takes longer than a session."""

    def fill(folder):
        subprocess.run([binary(), "help"], env=_QUIET | {"HOME": str(folder)}, capture_output=True, check=True)

    return programs.cached(f"copilot-{VERSION}-unpacked", fill) / ".cache" / "copilot" / "pkg"


class Copilot:
    def __init__(self, machine, server):
        self.machine = machine
        self.folder = machine.home / ".copilot"
        machine.put_on_path(binary())
        self.folder.mkdir(exist_ok=True)
        (cache := machine.home / ".cache" / "copilot").mkdir(parents=True, exist_ok=True)
        (cache / "pkg").symlink_to(unpacked())
        machine.environ |= _QUIET | {
            "COPILOT_MODEL": "m1",
            "COPILOT_PROVIDER_BASE_URL": f"{server.url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
        }

    @staticmethod
    def shell(command):
        return Say(tools=[("bash", {"command": command, "description": "Run it"})])

    def ask(self, prompt, *flags, **options):
        """One headless run. Returns the finished process."""
        return self.machine.run("copilot", "-p", prompt, *flags, **options)

    def compact(self, session):
        self.ask("/compact", "--resume", session)
