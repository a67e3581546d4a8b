"""Notice that a memory may contradict or repeat a stored one, and decide when a model may replace it."""

from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from somtum.memory import subjects
from somtum.memory.visibility import View
from somtum.model import Memory
from somtum.search import strategies
from somtum.store import search_index

_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_SHORTLIST = 8
_MOST = 3


def past(at: datetime) -> datetime:
    """A time in the future came from a wrong clock, and makes nothing the newer."""
    return at if at <= datetime.now(UTC) else _LONG_AGO


def last_said(memory: Memory) -> datetime:
    return max(map(past, [memory.created_at, *(confirmation.at for confirmation in memory.confirmations)]))


def was_said_after(stored: Memory, new: Memory) -> bool:
    """So it is when an old session is backfilled."""
    return last_said(stored) > new.created_at


def shortlist(view: View, new: Memory) -> dict[str, float]:
    """The ids of the memories nearest to this one, each with its cosine, which is 0 without the embedding model."""
    if search_index.is_empty(view.project.id):
        return {}
    from somtum.search.ranking import Ranker

    ranker = Ranker(view.project, strategies.choose(view.project.settings), view.is_findable)
    found = {memory.id: 0.0 for memory in ranker.by_words(new.title, _SHORTLIST).memories}
    if encoded := ranker.encode(new.title):
        nearest = ranker.by_meaning(new.title, encoded, _SHORTLIST)
        assert nearest.cosines is not None
        found |= zip((memory.id for memory in nearest.memories), nearest.cosines.tolist(), strict=True)
    return found


def similar(new: Memory, stored: Iterable[Memory], cosines: Mapping[str, float]) -> list[Memory]:
    """Those that are enough like it for the user to look at both, the most alike first."""
    found = [each for each in stored if is_similar(new.title, each.title, cosines.get(each.id, 0))]
    found.sort(key=lambda each: (subjects.likeness(new.title, each.title), last_said(each)), reverse=True)
    return found[:_MOST]


def is_similar(first: str, second: str, cosine: float = 0) -> bool:
    """The surer it is that they have one topic, the less else they need to share."""
    if subjects.have_one_topic(first, second):
        words, meaning = 0 if subjects.announces_a_change(first) else 0.25, 0.55
    elif subjects.share_a_topic(first, second):
        words, meaning = 0.5, 0.65
    else:
        words, meaning = 0.7, 0.85
    return subjects.likeness(first, second) >= words or cosine >= meaning


def is_related(first: str, second: str, cosine: float) -> bool:
    """Enough for a model's claim that one replaces the other to be put to the user."""
    return subjects.share_a_word(first, second) or cosine >= 0.3


def marked(memory: Memory, older: Iterable[str]) -> Memory:
    """The mark is this machine's own, so it makes no new version."""
    return replace(memory, conflicts_with=tuple(dict.fromkeys([*memory.conflicts_with, *older])))


def unmarked(memory: Memory, ids: Collection[str]) -> Memory:
    return replace(memory, conflicts_with=tuple(id for id in memory.conflicts_with if id not in ids))


def is_reread(old: Memory, new: Memory) -> bool:
    """Both came from one passage of one session, as when a model reads what `local` read first."""
    if not (old.evidence and new.evidence and old.session and old.session == new.session):
        return False
    first, second = old.evidence.quote, new.evidence.quote
    same_turn = abs(old.created_at - new.created_at) < timedelta(seconds=1)
    return same_turn and (first in second or second in first) and subjects.likeness(old.title, new.title) > 0


def may_retire(old: Memory, new: Memory, *, by_user: bool) -> bool:
    """Whether a model's word is enough for `new` to replace `old`. `by_user`: `new` is in the user's own words."""
    if old.pinned or old.origin not in ("captured", "agent") or new.held or (old.kind == "rule" and not by_user):
        return False
    if is_reread(old, new):
        return True
    if old.kind == "rule":  # A model's title may have left out the "in the docs" of what was said.
        said = (new.title, *([new.evidence.quote] if new.evidence else []))
        return all(subjects.is_reversal(text, old.title) for text in said)
    parallel = subjects.is_parallel(new.title, old.title, new.evidence.quote if new.evidence else "")
    return subjects.is_same(old.title, new.title) and not parallel
