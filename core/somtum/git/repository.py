"""Ask git about branches and renames. Answers are cached until the repository's state changes."""

import os
import re
import time
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Literal

from somtum.git import checkout
from somtum.git.checkout import Checkout
from somtum.git.command import GitTimeoutError
from somtum.kit import files

MergeStatus = Literal["merged", "unmerged", "deleted", "unknown"]
_USUAL_TRUNKS = ("main", "master", "trunk")
_QUICK_SECONDS, _PATIENT_SECONDS = 0.8, 10
_PAUSE_SECONDS = 5
"""After a time-out, git is left alone for so long. Or else each memory would wait for it again."""
_MAX_UNTRACKED = 200
_MAX_RENAMES = 20
_BRANCH_RENAMED = re.compile(r"\tBranch: renamed refs/heads/(\S+) to refs/heads/(\S+)")


def state(root: Path, *, patient: bool = False) -> "State | None":
    """`patient` waits longer for git than a hook can. Use it where the answer will be stored."""
    found = checkout.find(root)
    return _state(found, _stamps(found), _PATIENT_SECONDS if patient else _QUICK_SECONDS) if found else None


def _stamps(found: Checkout) -> tuple[files.Stamp, ...]:
    """Git moves a ref by renaming a file into its folder, so the folders' times show any change."""
    folders = [folder for kind in ("heads", "remotes") for folder, _, _ in os.walk(found.common_dir / "refs" / kind)]
    own: list[str | Path] = [found.git_dir / name for name in ("HEAD", "logs/HEAD")]
    own += [found.common_dir / "packed-refs", found.common_dir / "reftable", *folders]
    return tuple(map(files.stamp, own))


@lru_cache(maxsize=16)
def _state(found: Checkout, stamps: tuple[files.Stamp, ...], timeout: float) -> "State":
    return State(found, timeout)


class State:
    """One work tree, while its HEAD and the refs stay as they are. Methods may raise `GitTimeoutError`."""

    def __init__(self, found: Checkout, timeout: float) -> None:
        self._checkout, self._timeout, self._paused_until = found, timeout, 0.0
        self._git = cache(self._run)
        self._last_on = cache(self._read_reflogs)
        self.branch = found.branch()

    def _run(self, *arguments: str, stdin: str = "", unless_changed: object = None) -> str | None:
        if time.monotonic() < self._paused_until:
            raise GitTimeoutError
        try:
            return self._checkout.git(*arguments, stdin=stdin, timeout=self._timeout)
        except GitTimeoutError:
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            raise

    # --- Branches

    @cached_property
    def _refs(self) -> dict[str, list[str]]:
        listing = self._git("for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes")
        return {name: rest for name, *rest in map(str.split, (listing or "").splitlines())}

    @cached_property
    def trunks(self) -> list[str]:
        """The branches whose memories hold everywhere: the default one, however it is called."""
        remote_heads = [
            ref[1].split("/", 3)[3] for name, ref in self._refs.items() if name.endswith("/HEAD") and ref[1:]
        ]
        # A clone of a local repository takes whichever branch was checked out there for the default.
        usual = [name for name in _USUAL_TRUNKS if self._tip(name)]
        local = [name.removeprefix("refs/heads/") for name in self._refs if name.startswith("refs/heads/")]
        lasting = [name for name in remote_heads if not usual or name in ("develop", "development", "dev")]
        return usual + lasting or [name for name in local if name in ("develop", "dev")] or local or [self.branch or ""]

    def _copies(self, branch: str) -> list[str]:
        """Its tip here, and then on each remote."""
        remote = (name for name in self._refs if name.startswith("refs/remotes/"))
        names = [f"refs/heads/{branch}", *(name for name in remote if name.split("/", 3)[3:] == [branch])]
        return [self._refs[name][0] for name in names if name in self._refs]

    def _tip(self, branch: str) -> str | None:
        return next(iter(self._copies(branch)), None)

    @cached_property
    def _trunk_tips(self) -> list[str]:
        return list(dict.fromkeys(tip for name in self.trunks for tip in self._copies(name)))

    def _contains(self, descendant: str, commit: str) -> bool:
        return self._git("merge-base", "--is-ancestor", "--end-of-options", commit, descendant) is not None

    def scope(self, branch: str) -> tuple[str | None, str | None]:
        """The branch and commit to record for work done now. No branch if it holds everywhere."""
        try:
            return (None, None) if branch in (*self.trunks, "HEAD") else (branch, self.own_tip(branch))
        except GitTimeoutError:
            return None if branch in (*_USUAL_TRUNKS, "HEAD") else branch, None

    def own_tip(self, branch: str) -> str | None:
        """The branch's tip, if that is neither on the trunk nor only that of the branch from which it was made."""
        tip = self._tip(branch)
        local = [ref[0] for name, ref in self._refs.items() if name.startswith("refs/heads/")]
        if tip is None or (local.count(tip) > 1 and self._last_on(branch)[0] is None):
            return None
        return None if any(self._contains(trunk, tip) for trunk in self._trunk_tips) else tip

    def merge_status(self, branch: str, commit: str | None, since: float, *, here: bool = True) -> MergeStatus:
        """What became of work on a branch whose own tip was `commit` at the time `since`.

        With `here`, it need only have reached this work tree, and not the trunk.
        """
        try:
            return self._merge_status(self._present_name(branch), commit, since, here)
        except GitTimeoutError:
            return "unknown"

    def _merge_status(self, branch: str, commit: str | None, since: float, here: bool) -> MergeStatus:
        if (here and branch == self.branch) or branch in self.trunks:
            return "merged"
        last_tip, last_commit_at = self._last_on(branch)
        tip = self._tip(branch) or last_tip or commit
        # A branch with no commit of its own is an ancestor of the trunk, and yet was never merged.
        worked_on = commit is not None or last_commit_at >= int(since)
        head = [self._tip(self.branch or "") or "HEAD"] if here else []
        for target in dict.fromkeys(head + self._trunk_tips):
            if commit and self._contains(target, commit):
                return "merged"
            if tip and (worked_on if self._contains(target, tip) else self._was_copied(tip, target)):
                return "merged"
        return "unmerged" if self._tip(branch) else "deleted"

    def _present_name(self, branch: str) -> str:
        return branch if f"refs/heads/{branch}" in self._refs else self._new_names.get(branch, branch)

    @cached_property
    def _new_names(self) -> dict[str, str]:
        """A renamed branch takes its log along, and that has all its earlier names."""
        logs = (log for log in (self._checkout.common_dir / "logs/refs/heads").rglob("*") if log.is_file())
        histories = (_BRANCH_RENAMED.findall(log.read_text(encoding="utf-8", errors="replace")) for log in logs)
        return {old: renames[-1][1] for renames in histories for old, _ in renames}

    def _read_reflogs(self, branch: str) -> tuple[str | None, float]:
        """The last commit made on a branch, and when. The logs of HEAD outlive the branch's own."""
        common = self._checkout.common_dir
        made: list[tuple[float, str]] = []
        for log in [
            common / "logs/HEAD",
            *common.glob("worktrees/*/logs/HEAD"),
            common / "logs/refs/heads" / branch,
        ]:
            on_branch = log.name != "HEAD"
            for line in log.read_text(encoding="utf-8", errors="replace").splitlines() if log.is_file() else ():
                head, _, message = line.partition("\t")
                if message.startswith("checkout: moving"):
                    on_branch = message.endswith(f" to {branch}")
                elif on_branch and message.startswith(("commit", "cherry-pick", "revert", "am:")):
                    made.append((float(head.split()[-2]), head.split()[1]))
        at, commit = max(reversed(made), key=lambda each: each[0], default=(0.0, None))
        return commit, at

    def _was_copied(self, tip: str, target: str) -> bool:
        """Whether the branch's changes reached the target by a rebase, or as one squashed commit."""
        base = (self._git("merge-base", "--end-of-options", target, tip) or "").strip()
        names = (self._git("diff-tree", "-r", "-z", "--name-only", base, tip) or "").split("\0")[:-1] if base else []
        if not names:
            return False
        if (marks := self._git("cherry", target, tip)) and "+" not in marks:
            return True
        whole = self._patch_ids(self._git("diff-tree", "-p", "-U0", base, tip))
        commits = self._git("rev-list", "--no-merges", "-n", "200", f"{base}..{target}", "--", names[0])
        return bool(commits and whole & self._patch_ids(self._git("diff-tree", "--stdin", "-p", "-U0", stdin=commits)))

    def _patch_ids(self, patches: str | None) -> set[str]:
        return {line.split()[0] for line in (self._git("patch-id", "--stable", stdin=patches or "") or "").splitlines()}

    # --- Renames

    def follow(self, name: str) -> tuple[str, bool]:
        """The last name that git knows for a missing file, and whether it ever held it."""
        tracked = False
        for _ in range(_MAX_RENAMES):
            change = (self._git("log", "-1", "--format=%H", "--", name) or "").strip()
            tracked = tracked or bool(change)
            renames = self._renames("diff-tree", "-r", change) if change else {}
            index = files.stamp(self._checkout.git_dir / "index")
            new_name = renames.get(name) or self._renames("diff-index", "--cached", "HEAD", stamp=index).get(name)
            if new_name is None:
                break
            name = new_name
            if (self._checkout.root / name).exists():
                break
        return name, tracked

    def _renames(self, command: str, *arguments: str, stamp: files.Stamp = None) -> dict[str, str]:
        options = ("-M", "-z", "--name-status", "--diff-filter=R", "--no-commit-id")
        fields = (self._git(command, *options, *arguments, unless_changed=stamp) or "").split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=False))

    def untracked(self, missing: str) -> list[str]:
        """Listed again when the folder that lost the file changes."""
        stamp = files.stamp((self._checkout.root / missing).parent)
        listing = self._git("ls-files", "-z", "--others", "--exclude-standard", unless_changed=stamp)
        return (listing or "").split("\0")[:-1][:_MAX_UNTRACKED]
