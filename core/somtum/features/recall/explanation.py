"""What a prompt would get, what it would not, and why. Nothing is recorded."""

from msgspec import Struct

from somtum.features.recall import additions, selection
from somtum.features.recall.selection import Judged
from somtum.hookspecs import Harness, Project
from somtum.memory.visibility import View
from somtum.model import Memory
from somtum.runtime import injection
from somtum.search import passages, strategies
from somtum.search.ranking import Ranker
from somtum.settings import Injection, Settings
from somtum.store import memories

_MAX_PASSED_OVER = 10


class Verdict(Struct, frozen=True):
    memory: Memory
    added: bool
    reason: str
    score: float = 0.0


class Explanation(Struct, frozen=True):
    text: str
    """What the memories and pins would add to a new context."""
    memories: list[Verdict]
    """Those that would be added come first."""
    notes: list[str]


def explain(project: Project, prompt: str, harness: Harness | None = None) -> Explanation:
    """With a harness, that agent's instructions file and size limit count too, and `privacy.agents`."""
    settings, view = project.settings, View(project, harness)
    ranker = Ranker(project, strategies.choose(settings), view.is_findable)
    judged = selection.with_linked(selection.judge(ranker, view, prompt.strip()), view, prompt.strip())
    offered = additions.pins(view) + additions.chosen(view, judged)
    off = _switched_off(settings, harness)
    blocks = [] if off else injection.plan(offered, [], settings, harness.max_reply_bytes if harness else None)
    added = {offer.key for block in blocks for offer in block.added}
    unfitting = {offer.key for offer in offered} - added

    def verdict(memory: Memory, reason: str, score: float = 0) -> Verdict:
        if memory.id in unfitting:
            reason = off or "no room left under the cap on characters"
        return Verdict(memory, memory.id in added, reason, score)

    verdicts = [verdict(each, view.visibility(each).reason or "pinned") for each in memories.pinned(project.id)]
    verdicts += [
        verdict(each.memory, _reason(each, each.memory.id in added, settings.injection), each.score)
        for each in judged
        if not each.memory.pinned
    ]
    hidden = [verdict(each, view.visibility(each).reason) for each in ranker.hidden if not each.pinned]
    passed_over = [each for each in verdicts if not each.added][:_MAX_PASSED_OVER] + hidden[:_MAX_PASSED_OVER]
    notes = ranker.method.notes + ([f"Nothing is added, since {off}."] if off else [])
    if not ranker.index.live.any():
        notes.append("This project has no memories yet.")
    elif not passages.sentences(prompt):
        notes.append("The prompt has only common words, so nothing is looked up.")
    elif not judged and not hidden:
        notes.append("No memory shares a word with the prompt.")
    text = "".join(block.text for block in blocks)
    return Explanation(text, [each for each in verdicts if each.added] + passed_over, notes)


def _switched_off(settings: Settings, harness: Harness | None) -> str:
    if not settings.enabled or not settings.injection.enabled:
        return f"{'injection.' if settings.enabled else ''}enabled is false"
    if harness and not settings.privacy.allows(harness.name):
        return f"{harness.name} is not in privacy.agents"
    return ""


def _reason(judged: Judged, added: bool, injection: Injection) -> str:
    shared = f"{judged.matched} {'word' if judged.matched == 1 else 'words'} shared"
    if added:
        return f"stands out, with {shared}" if judged.matched else "stands out by its meaning"
    return {
        "chosen": f"not among the best {injection.k} (injection.k)",
        "few_words": f"{shared}, and injection.min_matched_terms is {injection.min_matched_terms}"
        if judged.matched < injection.min_matched_terms
        else "shares only words that are in any task",
        "off_topic": "even the best match is too far from the prompt",
        "weak": "does not stand out from the others",
    }[judged.outcome]
