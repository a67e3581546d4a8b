"""Remove secrets from outside text before it is stored, logged, exported or sent.

Redact a text whole, before any cut, since half a key matches no pattern.
"""

import re
from collections.abc import Iterable

from somtum.kit import fence
from somtum.settings import Settings
from somtum.text import private
from somtum.text.secrets import commands, names, shapes
from somtum.text.secrets.scan import Scan, Span

MARK = "[redacted]"
_SHORTEST = 7
"""No shorter text holds both a secret and what gives it away."""


def redact(text: str, settings: Settings) -> str:
    """The text without secrets, `<private>` parts, or characters that steer a terminal."""
    text = _plain(text)
    text = _without(text, private.spans(text))
    for pattern in settings.privacy.redact_patterns:
        text = _by_own_pattern(pattern, text)
    return _without(text, _secrets(text))


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in _secrets(text)]


def _secrets(text: str) -> list[Span]:
    if len(text) < _SHORTEST:
        return []
    scan = Scan(text)
    return sorted([*shapes.spans(scan), *names.spans(scan), *commands.spans(scan)])


def _without(text: str, spans: Iterable[Span]) -> str:
    """The spans are in order, and may overlap."""
    pieces: list[str] = []
    kept = 0
    for start, end in spans:
        if start >= kept:
            pieces += [text[kept:start], MARK]
        kept = max(kept, end)
    return "".join(pieces) + text[kept:]


def _plain(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:  # In an ASCII locale, Python hands over the UTF-8 of an argument as escaped bytes.
        text = re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", text)
        text = text.encode(errors="surrogateescape").decode(errors="replace")
    return fence.printable(re.sub(r"\x1b\[[\d;?]{0,40}[A-Za-z]", "", text) if "\x1b" in text else text)


def _by_own_pattern(pattern: str, text: str) -> str:
    import regex

    try:
        return regex.sub(pattern, lambda match: match[0] and MARK, text, timeout=1 + len(text) / 1e6)
    except TimeoutError:
        return MARK  # Text that could not be checked is not let through.
