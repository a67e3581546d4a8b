"""Why a session gave no memories, and the command that would change that."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from somtum.kit.wording import plural
from somtum.llm import payers
from somtum.settings import Settings
from somtum.store.rejections import Cause, Rejection

REJECTED: dict[Cause, str] = {
    "no_quote": "Its quote is not in the session.",
    "incomplete": "The model gave no title, or no quote.",
    "echo": "The agent only repeated a memory that it was given.",
    "forgotten": "You had forgotten it.",
    "over_limit": "It was over extraction.max_observations_per_session.",
    "invalid": "It could not be stored as a memory.",
    "refused": "The model refused to read the session, or a part of it. Only what you stated there was kept.",
}
_BY_HAND = 'somtum remember "TEXT"'
_OFF = "Capture is off in this project."
SMALL_WITH_MEMORIES = (
    "Its latest turns were too short for a model call. What you stated, or earlier turns, gave these memories."
)


class Reason(NamedTuple):
    text: str
    next_step: str = ""


WITHHELD = Reason("It ran while Somtum was off, or its text was erased, so it is never read.", _BY_HAND)


def _backfill(*arguments: str) -> str:
    return shlex.join(["somtum", "backfill", *arguments])


def _switch_on(settings: Settings) -> list[str]:
    flags = {"enabled": settings.enabled, "extraction.enabled": settings.extraction.enabled}
    return [f"somtum config set {key} true" for key, on in flags.items() if not on]


def _when_on(settings: Settings, *commands: str) -> str:
    return " && ".join([*_switch_on(settings), *commands])


def backfill_all(settings: Settings) -> str:
    """The commands that extract a project's past sessions."""
    return _when_on(settings, _backfill())


def unread(path: str, settings: Settings) -> Reason:
    text = _OFF if _switch_on(settings) else "It was not captured when it ended."
    return Reason(text, _when_on(settings, _backfill(path)))


def folder_gone(path: str, directory: str, settings: Settings) -> Reason:
    text = f"Its folder, {directory}, is gone, so its project is not known. Backfill can assign it to this one."
    return Reason(text, _when_on(settings, _backfill(path, "--here")))


def unlisted(path: str | None, settings: Settings) -> Reason:
    if path is None:
        return Reason("It was not captured, and its own transcript is gone.", _BY_HAND)
    text = "It ran in no project that Somtum knows. Backfill can assign it to this one."
    return Reason(text, _when_on(settings, _backfill(path, "--here")))


def nothing_captured(
    agent: str, backend: str, path: str | None, rejected: Sequence[Rejection], settings: Settings
) -> Reason:
    """For a session that was extracted. `path` is None if its transcript is gone."""
    causes = {each.cause for each in rejected}
    if "refused" in causes:
        return Reason("The model refused to read it, and you stated no rule in it.", _BY_HAND)
    if rejected:
        text = f"{plural(len(rejected), 'fact')} found, and rejected."
        return Reason(text, _BY_HAND if causes - {"forgotten", "echo"} else "")
    if backend != payers.LOCAL:
        return Reason("The model found nothing new to remember.")
    text = "No model read it. The local backend keeps only rules, preferences and decisions that you state."
    if path is None:
        return Reason(f"{text} Its transcript is gone.", _BY_HAND)
    needs_a_model = payers.backend_for(settings, agent) == payers.LOCAL
    steps = ["somtum config set extraction.backend agent"] if needs_a_model else []
    return Reason(text, _when_on(settings, *steps, _backfill(path, "--again", "--here")))


def before_reset(path: str, settings: Settings) -> Reason:
    text = "It ran before this project was reset, so it is read only if you ask."
    return Reason(text, _when_on(settings, _backfill(path, "--again")))


def unfinished(why: str, settings: Settings, *, failed: bool) -> Reason:
    """`why` is empty if it only waits for the worker."""
    capture = _when_on(settings, "somtum capture --retry" if failed else "somtum capture")
    if _switch_on(settings):
        return Reason(_OFF, capture)
    return Reason(why or "It is queued for capture.", capture if failed or not why else "")


def too_small(why: str) -> Reason:
    return Reason(f"{why} You stated no rule in it.", _BY_HAND)
