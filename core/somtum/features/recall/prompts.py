"""Match memories to text: a prompt, the agent's own prose, or an error."""

from itertools import chain

from somtum.features.recall import brief, nearest, selection, triggers
from somtum.features.recall.additions import Form, Found, Moment
from somtum.features.recall.selection import Judged
from somtum.model import Addition, PromptSubmit
from somtum.search import strategies
from somtum.search.ranking import Ranker

_PLAN_CHARS = 3000
"""A longer first prompt is about many things. The brief reads all of it, where the gate would read a few sentences."""
_SURE_MARGIN = 1.5
"""Over the gate's bar, in log odds."""


def for_prompt(moment: Moment, event: PromptSubmit) -> list[Addition]:
    project, prompt = moment.project, event.prompt.strip()
    ranker = Ranker(project, strategies.choose(project.settings), moment.view.is_findable, event.deadline)
    briefing = event.first and moment.settings.brief_tokens > 0
    meant = ranker.corrected(prompt)
    own = [] if briefing and len(prompt) > _PLAN_CHARS else selection.judge(ranker, moment.view, meant)
    judged = selection.with_linked(own, moment.view, prompt, event.deadline)
    matched = (
        Found(each.memory, _why(each), _form(moment, each, best=each is judged[0]), each.visibility)
        for each in judged
        if each.outcome == "chosen"
    )
    offers = moment.matches(chain(triggers.for_output(project, prompt, guessed=False), matched))
    return offers + (brief.for_task(moment, nearest.to_task(ranker, meant)) if briefing else [])


def by_words(moment: Moment, text: str, reason: str) -> list[Found]:
    """The best one. Between prompts, the model would take too long."""
    judged = selection.judge(Ranker(moment.project, strategies.Method(), moment.view.is_findable), moment.view, text)
    return [Found(each.memory, reason, "title", each.visibility) for each in judged[:1] if each.outcome == "chosen"]


def _form(moment: Moment, judged: Judged, *, best: bool) -> Form:
    """The best match and any sure one get their bodies, but one shared word adds no body to a known title."""
    if judged.matched == 1 and judged.memory.id in moment.given:
        return "title"
    return "full" if best or judged.margin >= _SURE_MARGIN else "title"


def _why(judged: Judged) -> str:
    return f"stands out, with {selection.shared(judged)}" if judged.matched else "stands out by its meaning"
