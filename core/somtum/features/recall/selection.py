"""Select the memories that are relevant to a prompt."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from somtum.features.recall import gate
from somtum.kit.wording import plural
from somtum.memory import linked
from somtum.memory.visibility import View, Visibility
from somtum.model import Memory
from somtum.search import passages, strategies
from somtum.search.ranking import Ranker, Shortlist

if TYPE_CHECKING:
    from somtum.search.encoder import Encoded

Outcome = Literal["chosen", "few_words", "off_topic", "weak"]
_LARGE_STORE = 200
_MAX_SIZE_FACTOR = 4
_FEW_TERMS = 3
"""A prompt of fewer terms need not match `injection.min_matched_terms` of them."""


class Judged(Struct, frozen=True):
    memory: Memory
    outcome: Outcome
    score: float
    margin: float
    """Over the gate's bar for one memory, in log odds."""
    matched: int
    row: int
    visibility: Visibility = Visibility()
    """Looked into only if it is chosen."""


def judge(ranker: Ranker, view: View, prompt: str) -> list[Judged]:
    """Every memory that was considered: the chosen ones first, and the best first."""
    found = {text: ranker.encode(text) for text in passages.of(prompt, ranker.index.rarity)}
    # Each part is a further chance of a fluke, the more so in a large store, and must clear a higher bar.
    tries = len(found) * min(1 + ranker.size / _LARGE_STORE, _MAX_SIZE_FACTOR)
    bars = {text: 0 if text == prompt else math.log(tries) for text in found}
    while True:
        best: dict[int, Judged] = {}
        judged = [each for text in found for each in _for_passage(ranker, view, text, found[text], bars[text])]
        for each in sorted(judged, key=_best_first):
            best.setdefault(each.row, each)
        unfit = [each.row for each in best.values() if each.outcome == "chosen" and not each.visibility.injectable]
        if not unfit:
            return list(best.values())
        for row in unfit:  # It must not overshadow the next best.
            ranker.leave_out(row)


def with_linked(own: list[Judged], view: View, prompt: str, deadline: float | None = None) -> list[Judged]:
    """With what the linked projects have for the prompt, in the order of `judge`. Each is ranked in its own store."""
    found, titles = list(own), {each.memory.title for each in own if each.outcome == "chosen"}
    for source in linked.views(view.project, view.agent):
        settings = source.project.settings
        if settings.injection.enabled and passages.sentences(prompt):
            judged = judge(
                Ranker(source.project, strategies.choose(settings), source.is_findable, deadline), source, prompt
            )
            chosen = [each for each in judged if each.outcome == "chosen" and each.memory.title not in titles]
            found += [replace(each, memory=source.note(each.memory)) for each in chosen]
    return sorted(found, key=_best_first)


def _best_first(judged: Judged) -> tuple[bool, float]:
    return judged.outcome != "chosen", -judged.margin


def shared(judged: Judged) -> str:
    return f"{plural(judged.matched, 'word')} shared"


def eligible(ranker: Ranker, shortlist: Shortlist) -> list[bool]:
    """For each memory of a shortlist, whether it shares enough words to be judged at all."""
    if shortlist.basis != "bm25":
        return [True] * len(shortlist.rows)
    terms = len(shortlist.terms)
    needed = min(ranker.project.settings.injection.min_matched_terms, terms) if terms >= _FEW_TERMS else 1
    return list(map(bool, (shortlist.matched >= needed) & (shortlist.substance >= 1)))


def _for_passage(ranker: Ranker, view: View, text: str, encoded: "Encoded | None", bar: float) -> Iterator[Judged]:
    if encoded:
        yield from _gated(ranker, view, ranker.by_meaning(text, encoded, gate.SHORTLIST), bar)
    if not encoded or ranker.lacks_vectors:  # A memory with no vector is still found by its words.
        judged = _gated(ranker, view, ranker.by_words(text, gate.SHORTLIST), bar)
        yield from (each for each in judged if not (encoded and ranker.index.embedded[each.row]))


def _gated(ranker: Ranker, view: View, shortlist: Shortlist, bar: float) -> Iterator[Judged]:
    if not shortlist.memories:
        return
    enough = eligible(ranker, shortlist)
    topic, margins = gate.margins(ranker, shortlist, enough.index(any(enough)))
    columns = (column.tolist() for column in (shortlist.rows, shortlist.scores, shortlist.matched, margins))
    for n, (memory, row, score, matched, margin) in enumerate(zip(shortlist.memories, *columns, strict=True)):
        outcome: Outcome = (
            "few_words" if not enough[n] else "off_topic" if topic < bar else "weak" if margin < 0 else "chosen"
        )
        visibility = view.visibility(memory) if outcome == "chosen" else Visibility()
        yield Judged(memory, outcome, score, margin, matched, row, visibility)
