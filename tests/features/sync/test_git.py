import base64
import os
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest

from somtum.features.sync import exchange, git, links
from somtum.model import SomtumError

PASSWORD = "made-up$pa55"


@pytest.fixture
def share(git_share):
    return git_share


def test_the_loser_of_a_race_reads_again_and_nothing_conflicts(laptop, desktop, share):
    id = laptop.remember("Deploy on Mondays")
    laptop.sync()
    desktop.sync()
    desktop.edit(id, pinned=True)
    laptop.edit(id, title="Deploy on Fridays")
    write, rivals = git.GitRemote.write, [desktop]

    def overtaken(*arguments):
        while rivals:
            rivals.pop().machine.somtum("sync")
        return write(*arguments)

    with mock.patch.object(git.GitRemote, "write", overtaken):
        laptop.sync()
    desktop.sync()
    assert [(home.get(id).title, home.get(id).pinned) for home in (laptop, desktop)] == [
        ("Deploy on Fridays", True)
    ] * 2
    assert share.git("rev-list", "--count", "--all") == "3"


def test_the_users_hooks_signing_and_line_ends_do_not_apply(laptop, desktop, share):
    hooks = laptop.machine.home / "hooks"
    hooks.mkdir()
    (hooks / "pre-push").write_text("#!/bin/sh\nexit 1\n")
    (hooks / "pre-push").chmod(0o755)
    settings = {"core.hooksPath": hooks, "core.autocrlf": "true", "commit.gpgSign": "true", "push.gpgSign": "true"}
    for name, value in settings.items():
        laptop.machine.git("config", "--global", name, value)
    laptop.remember("Two lines", body="one\ntwo\u2028three")
    laptop.machine.somtum("sync", "-y", env={"GIT_DIR": str(laptop.root / ".git")})
    desktop.sync()
    assert desktop.all()[0].body == "one\ntwo\u2028three"
    assert laptop.machine.git("status", "--porcelain") == "" and "somtum" not in laptop.machine.git("branch", "-a")


def test_an_ssh_remote_goes_through_the_users_ssh_command(laptop, share):
    ssh = laptop.machine.bin / "my-ssh"
    ssh.write_text('#!/bin/sh\nexec sh -c "git ${2#git-}"\n')  # It runs here what a host would.
    ssh.chmod(0o755)
    laptop.machine.git("config", "--global", "core.sshCommand", ssh)
    laptop.machine.git("config", "--global", "ssh.variant", "simple")
    laptop.set("sync.remote", f"git@host.invalid:{share.path}").remember("Use pnpm")
    laptop.sync()
    assert "pnpm" in share.text()


def test_the_projects_own_repository_can_be_the_remote(machine, new_home):
    home = new_home("alice").set("sync.remote", str(machine.project))
    before = machine.git("rev-parse", "main")
    home.remember("Use pnpm")
    assert home.sync()["sent"] == 1
    assert (machine.git("rev-parse", "main"), machine.git("status", "--porcelain")) == (before, "")


def test_a_tree_that_was_edited_by_hand_is_read_and_its_symlinks_are_not(machine, laptop, bob, share):
    laptop.remember("Saved on Windows")
    laptop.sync()
    edited = machine.folder / "edited"
    machine.git("clone", "-q", "-b", share.git("branch", "--format=%(refname:short)"), share.path, edited)
    [file] = edited.glob("by-*/*.jsonl")
    outside = machine.folder / "outside"
    outside.mkdir()
    (outside / file.name).write_bytes(file.read_bytes().replace(b"Saved on Windows", b"Outside"))
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    (edited / "by-Mallory").mkdir()
    (edited / "by-Mallory" / file.name).symlink_to(outside / file.name)
    (edited / "by-Bob%20%3Cbob@example.invalid%3E").symlink_to(outside)
    machine.commit({"README.md": "Our memories"}, cwd=edited)
    machine.git("push", "-q", cwd=edited)
    bob.remember("From Bob")
    assert bob.sync()["refused"] == 0
    assert bob.titles() == ["From Bob", "Saved on Windows"]
    assert len(list(outside.iterdir())) == 1 and "Our memories" in share.text()


def test_a_push_that_the_remote_refuses_says_why(laptop, share):
    (share.path / "hooks/pre-receive").write_text("#!/bin/sh\necho Frozen until Monday\nexit 1\n")
    (share.path / "hooks/pre-receive").chmod(0o755)
    laptop.remember("Use pnpm")
    with pytest.raises(SomtumError, match="Frozen until Monday"):
        laptop.sync()


@pytest.fixture
def host(machine, share):
    """Serves the remote by git's own HTTP backend, to one login. Returns `host:port`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != "Basic " + base64.b64encode(f"alice:{PASSWORD}".encode()).decode():
                return self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
            path, _, query = self.path.partition("?")
            environ = machine.environ | {
                "GIT_PROJECT_ROOT": str(share.path),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REMOTE_USER": "alice",
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            done = subprocess.run(["git", "http-backend"], input=body, env=environ, capture_output=True)
            return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_password_in_the_url_is_used_and_never_shown_or_stored(laptop, share, host):
    laptop.machine.git("config", "--global", "credential.helper", "store")
    trace = laptop.machine.folder / "trace"
    laptop.set("sync.remote", f"http://alice:{PASSWORD}-wrong@{host}/").remember("Use pnpm")
    shown = laptop.machine.refused("sync", "-y")
    assert "Authentication failed" in shown
    laptop.set("sync.remote", f"http://alice:{PASSWORD}@{host}/")
    done = laptop.machine.somtum("sync", env={"GIT_TRACE": str(trace)})
    assert "pnpm" in share.text() and "git-remote-http" in trace.read_text()
    assert "pa55" not in shown + done.stdout + done.stderr + trace.read_text() + laptop.cli("sync", "status")
    assert laptop.machine.stored_bytes().count(b"pa55") == 1  # In config.yaml.
    assert not (laptop.machine.home / ".git-credentials").exists()


@pytest.mark.parametrize("user", ["", "alice@"])
def test_the_users_own_credential_helper_is_used_and_nothing_is_asked(laptop, share, host, user):
    asker = laptop.machine.bin / "ask"
    asker.write_text('#!/bin/sh\necho asked > "$HOME/asked"\n')
    asker.chmod(0o755)
    laptop.set("sync.remote", f"http://{user}{host}/").remember("Use pnpm")
    with mock.patch.dict(os.environ, GIT_ASKPASS=str(asker)), pytest.raises(SomtumError, match="without asking"):
        laptop.sync()
    assert not (laptop.machine.home / "asked").exists()
    logins = f"http://bob:other@{host}\n" * bool(user) + f"http://alice:{PASSWORD}@{host}\n"
    (laptop.machine.home / ".git-credentials").write_text(logins)
    laptop.machine.git("config", "--global", "credential.helper", "store")
    assert laptop.sync()["sent"] == 1


def test_a_host_that_never_answers_is_given_up_and_leaves_no_process(laptop):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        laptop.set("sync.remote", f"http://127.0.0.1:{silent.getsockname()[1]}/")
        [link] = links.of(laptop.project)
        assert "in time" in exchange.sync(link, time.monotonic() + 1).failure
        laptop.machine.wait_until_idle()
