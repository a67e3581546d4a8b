"""Choose the memories to copy into an agent's instruction file."""

import math
import re
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from somtum import registry
from somtum.hookspecs import Project
from somtum.kit import files
from somtum.memory import instruction_files, lookup
from somtum.memory.validation import MAX_TITLE
from somtum.memory.visibility import View
from somtum.model import Memory, SomtumError
from somtum.store import ledger, memories
from somtum.text import fingerprints
from somtum.text.redaction import MARK

_WEIGHT = {"rule": 6, "decision": 3, "command": 2.5, "learning": 2, "bugfix": 1, "other": 0.5}


class Proposal(Struct, frozen=True):
    path: Path
    before: str
    after: str
    added: list[Memory]
    removed: list[str]
    """Lines of ours whose memory has since been replaced, edited, forgotten or made private."""

    def is_for(self, path: Path) -> bool:
        """CLAUDE.md is often a link to AGENTS.md."""
        return self.path.resolve() == path.resolve()


def default_file(project: Project) -> Path:
    """The first of the agents' main instruction files that exists, or else the first."""
    paths = main_files(project)
    return next(filter(Path.exists, paths), paths[0])


def main_files(project: Project) -> list[Path]:
    names = (name for harness in registry.harnesses().values() for name in harness.instructions_files[:1])
    return [project.root / name for name in dict.fromkeys(names)]


def propose(project: Project, path: Path, limit: int) -> Proposal:
    before = _read(path)
    outdated = outdated_lines(project, before)
    kept = instruction_files.without_lines(before, outdated)
    said = _words(kept)
    uses = ledger.uses(project.id)
    # The file is shared, so nothing private or global goes in it, nor anything that was about a secret.
    fit = [
        each.memory
        for each in lookup.listing(project)
        if each.visibility.injectable and each.memory.project and not each.memory.private
        if MARK not in instruction_files.line(each.memory)
    ]
    fit.sort(key=lambda memory: -_score(memory, uses.get(memory.id, 0)))
    added: list[Memory] = []
    for memory in fit:
        if len(added) < limit and _words(memory.title) not in said:
            added.append(memory)
    lines = [instruction_files.line(memory) for memory in added]
    return Proposal(
        path, before, instruction_files.with_lines(kept, lines, path.name) if lines else kept, added, outdated
    )


def removals(project: Project, only: Collection[str] | None = None) -> list[Proposal]:
    """For each file that an agent loads, and in which our block has outdated lines, or `only` these of them."""
    names = tuple(name for harness in registry.harnesses().values() for name in harness.instructions_files)
    found: list[Proposal] = []
    for path in instruction_files.with_our_block(project.root, names):
        before = path.read_bytes().decode(errors="surrogateescape")
        if not any(each.is_for(path) for each in found) and (lines := outdated_lines(project, before, only)):
            found.append(Proposal(path, before, instruction_files.without_lines(before, lines), [], lines))
    return found


def lines_of(memory: Memory) -> list[str]:
    """Those that it would have been promoted as, in any of its wordings."""
    return [instruction_files.line(each) for each in (memory.wording, *memory.history)]


def outdated_lines(project: Project, text: str, only: Collection[str] | None = None) -> list[str]:
    """Lines in our block that we wrote for a memory which no longer says so. Other people's lines are not ours."""
    block = [line for line in instruction_files.block_lines(text) if only is None or line in only]
    if not block:
        return []
    current: set[str] = set()
    past: set[str] = set()
    view, words = View(project), "\n".join(block).replace("`", "").replace("&lt;!--", "<!--")
    for memory in memories.listed(project.id, deleted=None):
        if memory.purged or not (memory.history or " ".join(memory.title.split()).replace("`", "") in words):
            continue
        line, *earlier = lines_of(memory)
        past.update(earlier)
        if line in block:
            over = view.visibility(memory).status in ("forgotten", "superseded") or memory.private
            (past if over else current).add(line)
    return [line for line in block if line not in current and (line in past or _was_purged(project, line))]


def _was_purged(project: Project, line: str) -> bool:
    """Only hashes are left to know it by. The title ends at one of the colons, or with the line."""
    text = line.removeprefix("- ").replace("&lt;!--", "<!--")
    texts = {text, re.sub(r"(?<!\S)`(@\S+)`(?!\S)", r"\1", text)}  # The backticks may be ours, or the memory's own.
    ends = ((text, end.start()) for text in texts for end in re.finditer(": |$", text) if end.start() <= MAX_TITLE)
    return any(
        each.purged and fingerprints.has_said(each.fingerprints, title)
        for title in {text[:end] for text, end in ends}
        for each in memories.with_fingerprints(project.id, fingerprints.of_title(title))
    )


def apply(proposal: Proposal) -> None:
    if _read(proposal.path) != proposal.before:
        raise SomtumError(f"{proposal.path.name} changed meanwhile, and was left alone. Run this again.")
    proposal.path.touch()  # A new file gets the usual permissions.
    files.write_atomically(proposal.path, proposal.after.encode(errors="surrogateescape"))


def _read(path: Path) -> str:
    """Every byte survives the round trip, whatever the line ends."""
    text = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
    if "\0" in text:
        raise SomtumError(f"{path} is not UTF-8, and was left alone. Save it as UTF-8.")
    return text


def _score(memory: Memory, uses: int) -> float:
    return _WEIGHT[memory.kind] + 2 * memory.pinned + 2 * math.log2(1 + len(memory.confirmations)) + math.log2(1 + uses)


def _words(text: str) -> str:
    return f" {' '.join(fingerprints.stems(text.lstrip(chr(0xFEFF))))} "
