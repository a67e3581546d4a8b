"""A git remote: a branch for each space, and in it a file of JSON lines for each shard.

Git never merges here. A push adds one commit to the tip that was read, and whoever loses a race reads again.
The clone is bare, shallow and gone after each sync, so no hook, filter or symlink acts on it, no stale lock
outlives a kill, and no text outlives a purge.
"""

import os
import re
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from somtum.config import home
from somtum.features.sync.addresses import Address
from somtum.features.sync.remote import CLONES, MovedError
from somtum.git import command
from somtum.kit import jsonl
from somtum.model import SomtumError
from somtum.store.sync import Listing, Shard

MAX_FILE_BYTES = 32 * 2**20
_FIRST_ANSWER_SECONDS = 30
_SHA256_DIGITS = 64
_BRANCHES = "refs/heads/somtum/"
_OTHER_HASH = re.compile(r"hash algorithm|mismatched algorithms")
_ENTRY = re.compile(r"100(?:644|755) blob (\w+) +(\d+)\tby-([\w%@.~-]+)/([\da-f]{2})\.jsonl")
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.askPass": "",
    "core.fsync": "none",
    "credential.interactive": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "protocol.ext.allow": "never",
}
_NO_QUESTIONS = {"GIT_ASKPASS": "", "SSH_ASKPASS": "", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}
_HELPER = """!f() { printf 'password=%s\\n' "$SOMTUM_GIT_PASSWORD"; }; f"""


class _Named(msgspec.Struct):
    id: str


_NAMED = msgspec.json.Decoder(_Named)


def user(directory: Path) -> str:
    """Git's user in this directory, as `Name <email>`. Empty if none is set."""
    ident = command.output("-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT", directory=directory)
    return "".join((ident or "").rpartition(">")[:2])


@contextmanager
def connected(address: Address, author: str, deadline: float) -> Iterator["GitRemote"]:
    with tempfile.TemporaryDirectory(dir=home.folder(CLONES), ignore_cleanup_errors=True) as clone:
        yield GitRemote(address, author, Path(clone), deadline)


class GitRemote:
    def __init__(self, address: Address, author: str, clone: Path, deadline: float) -> None:
        self.me = author
        self._address, self._clone, self._deadline = address, clone, deadline
        self._tips: dict[str, str] = {}
        self._files: dict[Shard, tuple[str, int]] = {}
        self._start("sha1")

    def _start(self, hash: str) -> None:
        """The clone must use the remote's hash, whatever this machine's git would choose."""
        self._hash = hash
        self._git("init", "--quiet", "--bare", "--template=", f"--object-format={hash}")

    def spaces(self) -> dict[str, str]:
        listed = self._git(
            "ls-remote", "--heads", "--", self._address.url, f"{_BRANCHES}*", limit=_FIRST_ANSWER_SECONDS
        )
        refs = (line.partition(f"\t{_BRANCHES}") for line in listed.decode(errors="replace").splitlines())
        self._tips = {space: tip for tip, _, space in refs if space}
        if any(len(tip) == _SHA256_DIGITS for tip in self._tips.values()) and self._hash == "sha1":
            self._start("sha256")
        return dict(self._tips)

    @contextmanager
    def opened(self, space: str) -> Iterator[Listing]:
        if space in self._tips:
            refspec = f"+{_BRANCHES}{space}:refs/fetched"
            self._git("fetch", "--quiet", "--depth=1", "--no-tags", "--", self._address.url, refspec)
            self._tips[space] = self._git("rev-parse", "refs/fetched").decode().strip()
        yield self._listing(space)

    def _listing(self, space: str) -> Listing:
        """Whatever else the tree holds, symlinks included, is passed over."""
        tip = self._tips.get(space, "")
        entries = self._git("ls-tree", "-r", "-l", "-z", tip).decode(errors="replace").split("\0") if tip else []
        found = filter(None, map(_ENTRY.fullmatch, entries))
        self._files = {Shard(unquote(entry[3]), entry[4]): (entry[1], int(entry[2])) for entry in found}
        return Listing(tip, {shard: blob for shard, (blob, _) in self._files.items()})

    def read(self, space: str, shards: Sequence[Shard]) -> Iterator[tuple[Shard, list[bytes]]]:
        batch: list[Shard] = []
        size = 0
        for shard in shards:
            if shard not in self._files:
                yield shard, []
            elif self._files[shard][1] > MAX_FILE_BYTES:
                yield shard, [b""]
            else:
                batch.append(shard)
                size += self._files[shard][1]
            if size > MAX_FILE_BYTES:
                yield from self._contents(batch)
                batch, size = [], 0
        yield from self._contents(batch)

    def _contents(self, shards: list[Shard]) -> Iterator[tuple[Shard, list[bytes]]]:
        blobs = "".join(f"{self._files[shard][0]}\n" for shard in shards)
        stream, end = self._git("cat-file", "--batch", stdin=blobs.encode()) if shards else b"", -1
        for shard in shards:
            start = stream.index(b"\n", end + 1) + 1
            end = start + self._files[shard][1]
            lines = stream[start:end].removeprefix(b"\xef\xbb\xbf").split(b"\n")
            yield shard, [line.strip() for line in lines if line.strip()]

    def write(self, space: str, buckets: Mapping[str, Mapping[str, bytes]]) -> Listing:
        base = self._tips.get(space)
        name, email = re.sub(r"[<>\n]", "", self.me.partition(" <")[0]), "".join(re.findall(r"<([^<>]*)>$", self.me))
        script = [f"commit refs/written\nmark :1\ncommitter {name} <{email}> {int(time.time())} +0000\n".encode()]
        script += [_data(b"Sync memories [skip ci]\n"), f"from {base}\n".encode() if base else b""]
        for shard, old in self.read(space, [Shard(self.me, bucket) for bucket in buckets]):
            new = buckets[shard.bucket]
            kept = (line for line in old if (named := jsonl.decode(line, _NAMED)) and named.id not in new)
            script.append(f"M 100644 inline by-{quote(self.me, safe='@')}/{shard.bucket}.jsonl\n".encode())
            script.append(_data(b"".join(line + b"\n" for line in sorted([*kept, *new.values()]))))
        tip = self._git("fast-import", "--quiet", "--force", stdin=b"".join([*script, b"\nget-mark :1\n"]))
        try:
            self._git("push", "--quiet", "--no-signed", "--", self._address.url, f"refs/written:{_BRANCHES}{space}")
        except SomtumError as error:
            if _OTHER_HASH.search(str(error)) and self._hash == "sha1":
                self._start("sha256")  # An empty remote shows its hash only by refusing a push.
                raise MovedError from None
            if self.spaces().get(space) != base:
                raise MovedError from None
            raise
        self._tips[space] = tip.decode().strip()
        return self._listing(space)

    def _git(self, *arguments: str, stdin: bytes = b"", limit: float = float("inf")) -> bytes:
        settings = [word for name, value in _SETTINGS.items() for word in ("-c", f"{name}={value}")]
        login = {f"SOMTUM_GIT_{name.upper()}": value for name, value in self._address.secrets.items()}
        variables = _NO_QUESTIONS | login | {"GIT_DIR": str(self._clone / self._hash), "LC_ALL": "C"}
        arguments = (*settings, *self._login_options(), *arguments)
        timeout = min(limit, self._deadline - time.monotonic())
        try:
            done = command.run(*arguments, directory=None, timeout=timeout, stdin=stdin, variables=variables)
        except FileNotFoundError:
            raise SomtumError("git is not on the PATH. Install it.") from None
        if done.returncode:
            raise SomtumError(_explained(done.stderr.decode(errors="replace"), self._address))
        return done.stdout

    def _login_options(self) -> list[str]:
        """A login in the URL goes by the environment, since anyone on a machine can read a program's arguments."""
        secrets = self._address.secrets
        if "user" not in secrets:
            return []
        others = ["-c", "credential.helper="] if "password" in secrets else []  # The user's helpers would store it.
        return ["--config-env=credential.username=SOMTUM_GIT_USER", *others, "-c", f"credential.helper={_HELPER}"]


def _data(content: bytes) -> bytes:
    return b"data %d\n%s" % (len(content), content)


def _explained(stderr: str, address: Address) -> str:
    lines = [line.strip() for line in stderr.splitlines() if line.strip() and not line.startswith(("To ", "hint:"))]
    said = next((line for line in lines if not line.lower().startswith("warning:")), "it failed")
    said = said.removeprefix("fatal: ").rstrip(".")
    if Path(address.url).is_absolute() and not Path(address.url).exists():
        return "There is no such folder. To make a repository there, use: git init --bare"
    return f"git: {said}. Check that git can push there without asking anything."
