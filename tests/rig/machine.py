"""A throwaway machine: its own home, a clean environment, and no way out but loopback."""

import json
import math
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from rig import programs
from somtum.runtime import dispatch

SOMTUM = Path(sys.executable).with_name("somtum")
TOOLS = ("git", "sh", "bash", "cat", "ls", "sed", "head", "tail", "grep", "env", "sleep", "seq", "uname", "dirname")

# Bound but not listening, so whatever goes to this proxy is refused at once.
_NOWHERE = socket.socket()
_NOWHERE.bind(("127.0.0.1", 0))
CLOSED_URL = f"http://127.0.0.1:{_NOWHERE.getsockname()[1]}"


class Hooks:
    """Hook payloads in Claude Code's and Codex's shape, for anything that can `send` one."""

    def hook(self, event, *, session="s1", cwd=None, agent=None, env=None, **fields):
        """The parsed reply, or None."""
        payload = {"session_id": session, "cwd": str(cwd or self.project), "hook_event_name": event} | fields
        return self.send(payload, **{name: value for name, value in (("agent", agent), ("env", env)) if value})

    def added(self, event, **fields):
        """The text that this event adds to the context."""
        return (self.hook(event, **fields) or {}).get("hookSpecificOutput", {}).get("additionalContext", "")

    def prompt(self, text, **fields):
        return self.added("UserPromptSubmit", prompt=text, **fields)


class InProcess(Hooks):
    """Claude Code's hooks, answered in this process and with no time limit."""

    def __init__(self, machine):
        self.project = machine.project

    def send(self, payload):
        return dispatch.handle("claude-code", payload, math.inf)


class Machine(Hooks):
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.home = self.folder / "home"
        self.somtum_home = self.home / ".somtum"
        self.bin = self.folder / "bin"
        for each in (self.home, self.bin, self.folder / "tmp"):
            each.mkdir(parents=True)
        self.environ = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "TMPDIR": str(self.folder / "tmp"),
            "LANG": "C.UTF-8",
            "TIKTOKEN_CACHE_DIR": str(programs.vocabulary()),
            "HF_HUB_OFFLINE": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HTTPS_PROXY": CLOSED_URL,
            "HTTP_PROXY": CLOSED_URL,
            "NO_PROXY": "127.0.0.1,localhost",
            "GIT_CONFIG_NOSYSTEM": "1",
            "SOMTUM_HOOK_SECONDS": "60",  # A busy machine must not fail tests that are not about the deadline.
        }
        # Only these are on the PATH, so an agent that the real machine has is never found.
        for name in [
            "git",
            "sh",
            "bash",
            "cat",
            "ls",
            "sed",
            "head",
            "tail",
            "grep",
            "env",
            "sleep",
            "seq",
            "uname",
            "mkdir",
            "rm",
            "dirname",
            "tr",
            "wc",
        ]:
            if found := shutil.which(name, path=os.defpath + os.pathsep + programs.OUTER_ENVIRON["PATH"]):
                self.put_on_path(found)
        self.put_on_path(SOMTUM)
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
            "[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        )
        self.project = self.repository("project")

    def put_on_path(self, program):
        if not (link := self.bin / Path(program).name).exists():
            link.symlink_to(program)

    def run(self, *command, cwd=None, env=None, stdin="", check=True, timeout=120):
        """Run in the project. A variable set to None in `env` is removed."""
        environ = {name: value for name, value in (self.environ | (env or {})).items() if value is not None}
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.project,
            env=environ,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert not check or done.returncode == 0, f"{command}: {done.stdout}{done.stderr}\n{self.log()}"
        return done

    def somtum(self, *arguments, **options):
        return self.run(SOMTUM, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.somtum(*arguments, "--json", **options).stdout)

    def refused(self, *arguments, **options):
        """The one-line error of a command that must fail."""
        done = self.somtum(*arguments, check=False, **options)
        assert done.returncode != 0, done.stdout
        error = done.stderr.splitlines()[-1]
        assert error.startswith("Error: ") and "Unexpected" not in error, done.stderr
        return error

    def configure(self, text):
        """Write config.yaml."""
        self.somtum_home.mkdir(exist_ok=True)
        (self.somtum_home / "config.yaml").write_text(text, encoding="utf-8")

    def switch_off_brief(self):
        """For a test of matches and cues: the brief would give every title at the start."""
        self.somtum("config", "set", "--global", "injection.brief_tokens", "0")

    def send(self, payload, agent="claude-code", env=None):
        reply = self.somtum("hook", agent, stdin=json.dumps(payload), env=env).stdout
        return json.loads(reply) if reply else None

    def git(self, *arguments, cwd=None):
        return self.run("git", *arguments, cwd=cwd).stdout.strip()

    def repository(self, name, remote=None):
        root = self.folder / name
        root.mkdir(parents=True)
        self.git("init", "-q", cwd=root)
        self.commit({"README.md": f"# {name}\n"}, cwd=root)
        if remote:
            self.git("remote", "add", "origin", remote, cwd=root)
        return root

    def commit(self, files, cwd=None):
        for name, text in files.items():
            path = (cwd or self.project) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-q", "-m", f"Change {', '.join(files)}", cwd=cwd)

    def log(self):
        log = self.somtum_home / "hook.log"
        return log.read_text(encoding="utf-8") if log.is_file() else ""

    def stored_bytes(self):
        """Everything in Somtum's home, the WAL included."""
        return b"".join(path.read_bytes() for path in self.somtum_home.rglob("*") if path.is_file())

    def processes(self):
        """The processes that were started on this machine and still run."""
        found = []
        for process in psutil.process_iter():
            try:
                if process.pid != os.getpid() and process.environ().get("HOME") == str(self.home):
                    found.append(process)
            except psutil.Error:
                continue
        return found

    def wait_until_idle(self):
        wait_for(lambda: not self.processes())

    def shut_down(self):
        for process in self.processes():
            try:
                process.kill()
            except psutil.Error:
                continue


def wait_for(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
