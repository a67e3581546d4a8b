"""Merging a remote's rows with the stored memories, and working out what the remote lacks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from somtum.config import home
from somtum.features.sync import convert, copies
from somtum.features.sync.copies import Copy
from somtum.features.sync.links import Link
from somtum.features.sync.validation import Validator
from somtum.kit.jsonl import identity
from somtum.memory import privacy, transaction, write
from somtum.model import Memory, SomtumError
from somtum.store import memories, project_rows
from somtum.store import sync as stored
from somtum.store.sync import Record, Shard

_BATCH = 250
"""Memories in one transaction. Hooks wait for its lock."""

_Row = tuple[Shard, str, Copy | None]


class Merging:
    """One pass over some shards of a space."""

    def __init__(self, link: Link, validator: Validator, me: str, *, pull: bool) -> None:
        self._link, self._validator, self._me, self._pull = link, validator, me, pull
        self.version = memories.version()
        """Up to here, each local change was either there before the pass or made by it."""
        self.outgoing: dict[str, dict[str, bytes]] = defaultdict(dict)
        self.unpulled: set[Shard] = set()
        self.received = self.refused = 0
        self.erased: list[Memory] = []
        """As they were before a purge arrived."""
        self._held: dict[str, tuple[Memory, Record]] = {}
        self._memories: dict[str, Memory] = {}
        self._records: dict[str, Record] = {}
        self._clone, self._moved = link.state.agreed_in, project_rows.moved(link.scope)
        self._first_met: dict[str, _Row] = {}
        """My memories that sync had not seen before."""

    def run(self, shards: Iterable[tuple[Shard, list[bytes]]], own: Mapping[str, list[str]]) -> None:
        """`own` has the ids of my memories, by bucket."""
        batch: list[_Row] = []
        for shard, lines in shards:
            theirs = self._parsed(shard, lines)
            for id in dict.fromkeys([*theirs, *(own.get(shard.bucket, ()) if shard.author == self._me else ())]):
                batch.append((shard, id, theirs.get(id)))
                if len(batch) == _BATCH:
                    self._store(batch)
                    batch = []
        self._store(batch)
        self._keep_twins_private()

    def _keep_twins_private(self) -> None:
        """The twin of a private memory may have been learned on a machine that had not heard of it."""
        with transaction.begin():
            private = stored.own_private(self._link.scope) if self._first_met else []
            twins = {each.id: each for one in private for each in privacy.twins(one) if each.id in self._first_met}
            hidden = [write.revised(each, private=True) for each in twins.values() if not each.private]
            self._save(hidden)
        self._store([self._first_met[each.id] for each in hidden])

    def _parsed(self, shard: Shard, lines: list[bytes]) -> dict[str, Copy]:
        parsed: dict[str, Copy] = {}
        for line in lines:
            try:
                copy = self._validator.validated(copies.decoded(line))
                if copies.bucket(copy.id) != shard.bucket:
                    raise SomtumError("It is in the wrong place.")
            except SomtumError as error:
                self._refuse(f"a row by {self._validator.author(shard.author)} in {shard.bucket}", error)
            else:
                parsed[copy.id] = copies.merge(copy, parsed[copy.id]) if copy.id in parsed else copy
        return parsed

    def _refuse(self, what: str, error: SomtumError) -> None:
        self.refused += 1
        if self.refused <= 10:
            home.log(f"sync skipped {what}: {error}")

    def _store(self, batch: list[_Row]) -> None:
        """The marks are stored before anything is sent, so a change made after a kill is still the later one."""
        with transaction.begin():
            self._held = stored.held(self._link.scope, (id for _, id, _ in batch))
            self._memories, self._records = {}, {}
            for shard, id, theirs in batch:
                if id in self._moved and id not in self._held:
                    continue
                try:
                    if shard.author == self._me:
                        self._merge_own(shard, id, theirs)
                    elif theirs:
                        self._merge_teammates(shard, theirs)
                except SomtumError as error:
                    self._refuse("a stored memory", error)
            stored.save_records(self._link.scope, self._records)
            self._save(self._memories.values())

    def _save(self, changed: Iterable[Memory]) -> None:
        undisturbed = memories.version() == self.version
        transaction.save(self._link.project, changed)
        self.version = memories.version() if undisturbed else self.version

    def _merge_own(self, shard: Shard, id: str, theirs: Copy | None) -> None:
        memory, record = self._held.get(id, (None, Record()))
        if memory and memory.author:  # It first came under another name.
            memory, record = None, Record()
        # An emptied remote must hear again what was taken back, for those who have not pulled since.
        if theirs is None and not (memory and (is_shareable(memory) or (record.synced and _is_taken_back(memory)))):
            return
        if not record.synced:
            self._first_met[id] = shard, id, theirs
        mine, merged = self._merge(shard, id, memory, record, theirs)
        if memory is None or (memory.purged and memory.forgotten_here) or merged == theirs:
            return
        if memory.held and not (memory.private or memory.deleted_at):
            return  # Until it is reviewed, the remote hears only that it was taken back.
        line = copies.encoded(self._sendable(merged, mine, theirs))
        if theirs is None or line != copies.encoded(theirs):
            self.outgoing[shard.bucket][id] = line

    def _sendable(self, merged: Copy, mine: Copy, theirs: Copy | None) -> Copy:
        if copies.is_set(merged.private):
            return Copy(id=merged.id, private=merged.private, forgotten=merged.forgotten, rewound=merged.rewound)
        if copies.is_set(merged.forgotten) and not (theirs and theirs.wording):
            return Copy(id=merged.id, forgotten=merged.forgotten, rewound=merged.rewound)
        if self._link.personal or not (merged.history and mine.wording):
            return merged
        # What was edited out before the team first saw this memory stays out.
        shared_at = min(wording.at for wording in (mine.wording.value, *(theirs.wordings if theirs else ())))
        return replace(merged, history=tuple(wording for wording in merged.history if wording.at >= shared_at))

    def _merge_teammates(self, shard: Shard, theirs: Copy) -> None:
        id, author = theirs.id, self._validator.author(shard.author)
        memory, record = self._held.get(id, (None, Record()))
        if memory and not memory.author:
            return  # It is mine, whoever else claims it.
        while memory and not (record.owner == shard.author if record.owner else memory.author == author):
            id = identity(shard.author, id)  # Another teammate has used this id.
            memory, record = (stored.held(self._link.scope, [id]) | self._held).get(id, (None, Record()))
        self._merge(shard, id, memory, replace(record, owner=shard.author), replace(theirs, id=id), author)

    def _merge(
        self,
        shard: Shard,
        id: str,
        memory: Memory | None,
        record: Record,
        theirs: Copy | None,
        author: str | None = None,
    ) -> tuple[Copy, Copy]:
        """Bring one memory up to date. Returns its copy before and after."""
        personal = self._link.personal
        mine = self._validator.validated(convert.copy_of(memory, record, personal)) if memory else Copy(id=id)
        merged = copies.merge(mine, theirs) if theirs and theirs != mine else mine
        new, agreed = memory, merged
        if memory is None or (record.withdrawn and not copies.is_set(merged.private)):
            if merged.wording or merged.purged:
                blank = replace(
                    convert.blank(id, self._link.scope or None, author, merged.created_at), clone=self._clone
                )
                new = convert.updated(blank, Copy(id=id), merged, personal)
        elif merged != mine:
            new = convert.updated(memory, mine, merged, personal)
        if new != memory and not self._pull:
            self.unpulled.add(shard)
            new, agreed = memory, mine
        if new:
            self._keep(memory, new, record, convert.marked(new, agreed, record, personal))
        return mine, merged

    def _keep(self, old: Memory | None, new: Memory, old_record: Record, record: Record) -> None:
        self._held[new.id] = new, record
        if record != old_record or old is None:
            self._records[new.id] = record
        if new != old:
            self._memories[new.id] = new
            had_text = bool(old and old.title)
            self.received += had_text or not new.purged
            self.erased += [old] if old and had_text and new.purged else []


def _is_taken_back(memory: Memory) -> bool:
    return memory.private or bool(memory.deleted_at and not memory.forgotten_here)


def is_shareable(memory: Memory) -> bool:
    """Of any other memory, a remote hears only what became of it, and only if it was synced before."""
    return not (memory.author or memory.private or memory.deleted_at or memory.held)
