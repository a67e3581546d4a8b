"""Keep recall's index in step with the memories: each one's cues, and its place in the brief."""

import math
import re
import time
from itertools import pairwise

from somtum.memory import cues, trust
from somtum.model import Memory
from somtum.store import database, recall_index
from somtum.store.recall_index import Cue, Entry

_BATCH = 200
_HALF_YEAR = 182 * 86_400
_WORD = re.compile(r"[a-z]{3,}|\d{3,}", re.ASCII)
_ANCHOR_CHARS = 3


def catch_up(seconds: float = math.inf) -> None:
    """Index what has changed, for about so long. After an upgrade, that is every memory."""
    until = time.monotonic() + seconds
    while recall_index.is_behind() and time.monotonic() < until:
        with database.writing():
            changed = recall_index.take_changed(_BATCH)
            live = {number: memory for number, memory in changed.items() if not (memory.deleted_at or memory.held)}
            recall_index.replace(changed, {number: Entry(rank(each), _cues(each)) for number, each in live.items()})


def rebuild() -> None:
    recall_index.start_again()
    catch_up()


def rank(memory: Memory, times_needed: int = 0) -> float:
    """The user's rules come first, then whatever else they typed, then the rest by `usefulness`."""
    tier = 2 if trust.is_instruction(memory) else 1 if trust.leads_brief(memory) else 0
    return 1000 * tier + usefulness(memory, times_needed) + min(memory.created_at.timestamp(), time.time()) / _HALF_YEAR


def usefulness(memory: Memory, times_needed: int = 0) -> float:
    """How likely it is to be needed whatever the task. One that has a file can wait until that is opened."""
    by_kind = memory.kind in ("rule", "command")
    return by_kind + math.log2(1 + len(memory.confirmations) + times_needed) + (not memory.files)


def file_key(name: str) -> str:
    return f"file {name}"


def command_key(words: list[str]) -> str:
    return f"run {words[0]}"


def error_keys(plain_output: str) -> set[str]:
    """An error cue is filed under the starts of its longest two neighbouring words, or of its only one."""
    starts = [word[:_ANCHOR_CHARS] for word in _WORD.findall(plain_output)]
    return {"error ", *(f"error {start}" for start in starts), *(f"error {a}{b}" for a, b in pairwise(starts))}


def conflict_key(id: str) -> str:
    return f"conflict {id}"


def _cues(memory: Memory) -> list[Cue]:
    from somtum.features.recall import guessed_cues

    found = [Cue(conflict_key(id), "") for id in memory.conflicts_with]
    guess = not (memory.commands or memory.errors)  # Files alone are all that a memory could have at first.
    for name in memory.files or (guessed_cues.files(memory) if guess else ()):
        found.append(Cue(file_key(cues.fixed_part(name)), name, not memory.files))
    for command in guessed_cues.commands(memory) if guess else memory.commands:
        if words := cues.command_words(command):
            found.append(Cue(command_key(words), " ".join(words), guess))
    for error in filter(None, map(cues.plain, guessed_cues.errors(memory) if guess else memory.errors)):
        words = _WORD.findall(error)
        longest = max(pairwise(words), key=lambda pair: len(pair[0] + pair[1]), default=words)
        anchor = "".join(word[:_ANCHOR_CHARS] for word in longest)
        found.append(Cue(f"error {anchor}", error, guess))
    return found
