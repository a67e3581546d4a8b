"""Notice that a server has cut a prompt to fit its context without saying so, and keep later requests smaller."""

import math
from urllib.parse import urlsplit

from somtum.llm import pauses
from somtum.llm.payers import Destination
from somtum.model import BackendError, Call, Usage
from somtum.store import pauses as stored
from somtum.text import tokens

SMALLEST_REQUEST = 2000
_SMALLEST_CONTEXT = 1000
_REFUSE_INSTEAD = (None, "api.openai.com", "api.anthropic.com")


class PromptCutError(BackendError):
    """The request can be made again at once, since it will now be smaller."""


def largest_request(destination: Destination) -> int | None:
    found = stored.of(pauses.key(destination)).get("context")
    return int(found.amount) if found else None


def check(call: Call, usage: Usage | None, destination: Destination) -> None:
    """Raises `BackendError` if the server read only a part of the prompt."""
    if not usage or urlsplit(destination.payer.endpoint or "").hostname in _REFUSE_INSTEAD:
        return
    if not _was_cut(f"{call.system}\n{call.prompt}", usage.context):
        return
    message = (
        f"{destination.backend}: the server read only {usage.context:,} tokens of a longer prompt. "
        "Give its model a larger context (in Ollama, OLLAMA_CONTEXT_LENGTH), then run: somtum capture --retry"
    )
    before = largest_request(destination)
    if before == SMALLEST_REQUEST:
        raise BackendError(message, usage)
    fits = max(int(min(usage.context, before or usage.context) * 0.7), SMALLEST_REQUEST)
    stored.put(stored.Pause(pauses.key(destination), "context", fits))
    raise PromptCutError(message, usage)


def _was_cut(text: str, reported: int) -> bool:
    """Tokenizers differ little on ASCII, and by a factor of three on other scripts, which are not counted."""
    if reported < _SMALLEST_CONTEXT:
        return False
    plain = text.encode("ascii", "ignore").decode()
    least = min(tokens.count(plain), len(plain) / 4)
    is_a_usual_context = abs(reported - 2 ** round(math.log2(reported))) <= 8
    return reported < least * 0.8 or (is_a_usual_context and reported < tokens.count(text) * 0.95)
