"""One sync of one link: find the shards that changed on either side, merge them, and send what the remote lacks."""

import random
import time
from collections import defaultdict
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from msgspec import Struct

from somtum import projects, registry
from somtum.features.sync import copies, git, links
from somtum.features.sync.links import Link
from somtum.features.sync.merging import Merging, is_shareable
from somtum.features.sync.remote import MovedError, Remote
from somtum.features.sync.validation import Validator
from somtum.git import checkout
from somtum.kit.jsonl import identity
from somtum.memory import conflicts, editing, maintenance, transaction, write
from somtum.model import Memory, SomtumError
from somtum.store import memories
from somtum.store import projects as stored_projects
from somtum.store import sync as stored
from somtum.store.sync import Listing, Progress, Shard
from somtum.text.redaction import redact

MAX_AUTHOR = 200
_UNSETTLED = "?"
"""In place of a digest or token. It equals none, so the next sync looks again."""


class Outcome(Struct, kw_only=True):
    sent: int = 0
    received: int = 0
    refused: int = 0
    """Rows that were invalid or too large."""
    failure: str | None = None


def sync(link: Link, deadline: float, *, pull: bool = True, push: bool = True) -> Outcome:
    """Call it under `remote.alone`. A failure is noted and returned; whatever was not done waits for the next."""
    outcome = Outcome()
    push = push and link.state.agreed
    try:
        if push:
            _clear_merged(link)
            _undo_unsent_replacements(link)
        with connected(link, deadline) as remote:
            _Exchange(link, remote, outcome, pull=pull, push=push).run()
    except (SomtumError, OSError) as error:
        outcome.failure = redact(str(error), link.settings)[:500]
    except Exception as error:  # Or else `sync status` would go on showing the last success.
        link.note(tried_at=time.time(), failure=f"Unexpected {type(error).__name__}: see hook.log")
        raise
    now = time.time()
    link.note(tried_at=now, failure=outcome.failure, **({} if outcome.failure else {"synced_at": now}))
    return outcome


def leaving(link: Link) -> list[Memory]:
    """What the next push would add or change, newest first, as far as can be told without the remote."""
    changed = filter(is_shareable, memories.changed_since(link.scope, link.state.version))
    return sorted(changed, key=lambda memory: memory.created_at, reverse=True)


def author(link: Link) -> str:
    """Git's user is taken once, so that a change of email does not make a person their own teammate."""
    if link.personal or link.project is None:
        return "" if link.address.is_postgres else "me"
    name = link.settings.sync.author or link.state.author or git.user(link.project.root)
    return " ".join(name.split())[:MAX_AUTHOR]


def validator(link: Link) -> Validator:
    clones = stored_projects.aliases(link.scope, "path")
    found = checkout.find(link.project.root) if link.project else None
    markers = found.common_dir.glob("worktrees/*/gitdir") if found else ()
    work_trees = [Path(marker.read_text(encoding="utf-8", errors="replace").strip()).parent for marker in markers]
    return Validator(link.settings, clones + [str(tree) for tree in work_trees if tree.is_absolute()])


def connected(link: Link, deadline: float) -> AbstractContextManager[Remote]:
    address, name = link.address, author(link)
    if address.problem:
        raise SomtumError(f"{address.problem} Set another.")
    if name and name != link.state.author:
        link.note(author=name)
    if address.is_postgres:
        try:
            from somtum.store import postgres
        except ImportError:
            fix = "In Somtum's clone, run: pipx install --force '.[postgres]'"
            raise SomtumError(f"PostgreSQL's driver is missing. {fix}") from None
        return postgres.connected(address.url, address.secrets, name, deadline)
    if not name:
        raise SomtumError("Git has no user to name as the author. Run: somtum config set --global sync.author NAME")
    return git.connected(address, name, deadline)


class _Exchange:
    def __init__(self, link: Link, remote: Remote, outcome: Outcome, *, pull: bool, push: bool) -> None:
        self._link, self._remote, self._outcome = link, remote, outcome
        self._pull, self._push = pull, push
        self._validator = validator(link)
        self._unsent = False
        self._erased: list[Memory] = []

    def run(self) -> None:
        link, tokens = self._link, self._remote.spaces()
        before = stored.progress(link.scope, link.key)
        try:
            after = {
                space: self._space(space, tokens.get(space, ""), before.get(space, Progress()))
                for space in links.spaces(link, tokens)
            }
        finally:
            if self._erased:
                for project in [link.project] if link.project else projects.known()[:1]:
                    registry.call("somtum_memories_purged", project=project, memories=self._erased)
                with suppress(SomtumError):  # A reader holds the WAL, which later writes will overwrite.
                    editing.scrub()
        if after != before:
            stored.save_progress(link.scope, link.key, after)
        if not self._unsent:
            link.note(version=min(progress.version for progress in after.values()))

    def _space(self, space: str, token: str, progress: Progress) -> Progress:
        version = memories.version()
        if token == progress.listing.token and not stored.own_ids(self._link.scope, progress.version):
            return Progress(progress.listing, version)
        pause = 0.05
        while True:  # The deadline ends it.
            try:
                with self._remote.opened(space) as listing:
                    return self._pass(space, listing, progress)
            except MovedError:
                time.sleep(random.uniform(0, pause := min(pause * 2, 2)))

    def _pass(self, space: str, listing: Listing, progress: Progress) -> Progress:
        me, outcome = self._remote.me, self._outcome
        merging = Merging(self._link, self._validator, me, pull=self._pull)
        shards = self._changed(listing, progress)
        own = defaultdict(list)
        for id in stored.own_ids(self._link.scope) if any(shard.author == me for shard in shards) else ():
            own[copies.bucket(id)].append(id)
        try:
            merging.run(self._remote.read(space, shards), own)
        finally:
            outcome.received += merging.received
            self._erased += merging.erased
        settled = progress.listing.digests | {shard: listing.digests.get(shard, "") for shard in shards}
        written = [Shard(me, bucket) for bucket in merging.outgoing]
        if written and self._push:
            listing = self._remote.write(space, merging.outgoing)
            settled |= {shard: listing.digests.get(shard, "") for shard in written}
            outcome.sent += sum(map(len, merging.outgoing.values()))
        elif written:
            settled |= dict.fromkeys(written, _UNSETTLED)
            self._unsent = True
        outcome.refused += merging.refused
        settled |= dict.fromkeys(merging.unpulled, _UNSETTLED)
        settled = {shard: digest for shard, digest in settled.items() if digest}
        return Progress(Listing(listing.token if settled == listing.digests else _UNSETTLED, settled), merging.version)

    def _changed(self, listing: Listing, progress: Progress) -> list[Shard]:
        """Mine first. A shard that has gone counts too, so a remote that was wiped is filled again."""
        me, now, then = self._remote.me, listing.digests, progress.listing.digests
        changed = {shard for shard in now.keys() | then.keys() if now.get(shard) != then.get(shard)}
        changed |= {Shard(me, copies.bucket(id)) for id in stored.own_ids(self._link.scope, progress.version)}
        teammates = self._pull and not self._link.personal
        wanted = (shard for shard in changed if shard.author == me or teammates)
        return sorted(wanted, key=lambda shard: (shard.author != me, shard))


def _clear_merged(link: Link) -> None:
    tied = memories.own_on_branches(link.scope) if link.project else []
    if not (tied and link.project and (found := checkout.find(link.project.root))):
        return
    judged = identity(found.git("show-ref"), *(memory.id for memory in tied))
    if judged != link.state.branches_judged:  # Each branch takes several git commands.
        maintenance.clear_merged(link.project)
        link.note(branches_judged=judged)


def _undo_unsent_replacements(link: Link) -> None:
    """A memory that is forgotten before its first push is never sent, so elsewhere it would hide the old one for good.

    If it is restored, the two are in conflict.
    """
    if not (replaced := [each.id for each in leaving(link) if each.superseded_by]):
        return
    with transaction.begin():
        for old, _ in stored.held(link.scope, replaced).values():
            new, record = stored.held(link.scope, old.successors).get(old.superseded_by or "", (None, None))
            if new and record and new.deleted_at and not (record.synced or new.successors or old.also_superseded_by):
                marked = [] if new.purged else [conflicts.marked(new, [old.id])]
                transaction.save(link.project, [write.revised(old, superseded_by=None), *marked])
