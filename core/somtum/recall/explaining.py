"""What a prompt would get, what it would not, and why. Nothing is recorded."""

from msgspec import Struct

from somtum.doors import adding
from somtum.hookspecs import Project
from somtum.memory.standing import View
from somtum.model import Memory
from somtum.recall import offers
from somtum.store import memories


class Verdict(Struct, frozen=True):
    memory: Memory
    added: bool
    reason: str
    score: float = 0.0


class Explanation(Struct, frozen=True):
    text: str
    """What would be added to a new context."""
    memories: list[Verdict]
    notes: list[str]


def explain(project: Project, prompt: str) -> Explanation:
    view = View(project)
    blocks = adding.plan(offers.pins(view) + offers.for_prompt(view, prompt), [], project.settings, None)
    added = [memories.get(project.id, offer.key) for block in blocks for offer in block.added]
    verdicts = [Verdict(memory, True, "shares words") for memory in added if memory]
    return Explanation("".join(block.text for block in blocks), verdicts, [])
