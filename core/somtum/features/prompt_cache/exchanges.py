"""A session's turns as questions and answers, each with all that it may depend on."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from somtum.features.prompt_cache import questions
from somtum.kit import fence
from somtum.model import Turn

_CUT_SHORT = re.compile(r"interrupted|aborted|cancell?ed|api error|limit reached", re.IGNORECASE)
_NOTICE_CHARS = 200
_SHORTEST_WITH_A_QUESTION = 400


class Exchange(Struct, kw_only=True):
    prompt: Turn
    opening: bool
    """Nothing was asked before it in its session."""
    since: float
    """When its session began."""
    looked: list[Turn]
    """The session's reads and searches so far, since an answer may rest on any."""
    pure: bool
    """Its session has so far only looked and answered. After an edit or a command, an answer may rest on that."""
    prose: list[Turn] = []
    """What the agent said after its last look."""
    read: bool = False
    reply: Turn | None = None
    """The user's next prompt."""

    @property
    def answer(self) -> str:
        return fence.split("\n\n".join(turn.text for turn in self.prose))[0].strip()

    @property
    def doubted(self) -> bool:
        return self.reply is not None and questions.casts_doubt(self.reply.text)

    @property
    def cacheable(self) -> bool:
        if not (self.pure and self.read and questions.is_self_contained(self.prompt.text)) or self.doubted:
            return False
        answer = self.answer
        asks_back = answer.endswith("?") and len(answer) < _SHORTEST_WITH_A_QUESTION
        finished = bool(answer) and not answer.endswith(":") and not asks_back
        return finished and (self.opening or questions.names_its_subject(self.prompt.text))


def of(turns: Iterable[Turn]) -> Iterator[Exchange]:
    now: Exchange | None = None
    early = False
    for turn in turns:
        if turn.kind in ("prompt", "relayed") and not turn.subagent:
            if now:
                now.reply = turn
                yield now
            now = _following(now, turn, pure=not early)
        elif now:
            _extend(now, turn)
        else:
            early |= turn.kind in ("call", "result")
    if now:
        yield now


def _following(before: Exchange | None, prompt: Turn, *, pure: bool) -> Exchange:
    if before is None:
        return Exchange(prompt=prompt, opening=True, since=prompt.at, looked=[], pure=pure)
    # A prompt that comes before the last one was answered is answered together with it.
    pure = before.pure and bool(before.prose)
    return Exchange(
        prompt=prompt, opening=False, since=before.since, looked=before.looked[:] if pure else [], pure=pure
    )


def _extend(exchange: Exchange, turn: Turn) -> None:
    if not exchange.pure or (turn.action == "plan" and not turn.subagent):
        return
    if turn.subagent or (turn.kind == "boilerplate" and _CUT_SHORT.search(turn.text[:_NOTICE_CHARS])):
        exchange.pure = False
    elif turn.kind == "prose":
        exchange.prose.append(turn)
    elif turn.kind in ("call", "result"):
        exchange.pure = not turn.failed and (turn.action == "search" or (turn.action == "read" and bool(turn.paths)))
        exchange.prose.clear()
        exchange.looked.append(turn)
        exchange.read |= turn.kind == "result" and turn.action == "read"
