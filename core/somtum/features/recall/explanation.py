"""Why a prompt does not get the memories that come closest to it."""

from collections.abc import Iterator

from somtum.features.recall import selection
from somtum.features.recall.selection import Judged
from somtum.memory.visibility import View
from somtum.model import Memory
from somtum.search import passages, strategies
from somtum.search.ranking import Ranker
from somtum.settings import Injection


def near_misses(view: View, prompt: str) -> tuple[list[tuple[Memory, str, float]], list[str]]:
    """Each memory that was considered, with why it would be left out and its score; and notes on the whole."""
    settings = view.project.settings
    ranker = Ranker(view.project, strategies.choose(settings), view.is_findable)
    judged = selection.with_linked(selection.judge(ranker, view, ranker.corrected(prompt)), view, prompt)
    found = [(each.memory, _reason(each, settings.injection), each.score) for each in judged]
    found += [(memory, view.visibility(memory).reason, 0) for memory in ranker.hidden]
    return found, [*ranker.method.notes, *_notes(ranker, prompt, bool(found))]


def _notes(ranker: Ranker, prompt: str, found: bool) -> Iterator[str]:
    if not ranker.index.live.any():
        yield "This project has no memories yet."
    elif not passages.sentences(prompt):
        yield "The prompt has only common words, so nothing is looked up."
    elif not found:
        yield "No memory shares a word with the prompt."


def _reason(judged: Judged, injection: Injection) -> str:
    return {
        "chosen": f"not among the best {injection.k} (injection.k)",
        "few_words": f"{selection.shared(judged)}, and injection.min_matched_terms is {injection.min_matched_terms}"
        if judged.matched < injection.min_matched_terms
        else "shares only words that are in any task",
        "off_topic": "even the best match is too far from the prompt",
        "weak": "does not stand out from the others",
    }[judged.outcome]
