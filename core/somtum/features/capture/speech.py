"""Split text into sentences, separate what was typed from what was pasted, and find a sentence's terms."""

import re

from somtum.text import fingerprints

_QUOTED = re.compile(r"^[ \t]*```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.MULTILINE | re.DOTALL)
_COMMON = set(
    fingerprints.stems(
        "always never not no don t do dont does doesn must should use prefer avoid stop instead of rather than and "
        "or but to for in on at by with from as is are was be it its this that these those we i you our my your s "
        "here there all any every ever only just now so if when because project repo user want anymore longer"
    )
)
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
LONGEST = 280

_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.)\s+|(?<=[。！？])|(?<=[.!?]\*\*)\s+"
    r"|(?<=,) (?=(?:so )?(?:can|could) you\b)"
)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)")


def unquoted(text: str) -> str:
    """Without fenced blocks and quoted lines."""
    return _QUOTED.sub("\n", text)


def terms(text: str) -> set[str]:
    """The stems that carry its subject. Scripts without spaces give pairs of characters."""
    pairs = {run[index : index + 2] for run in _UNSPACED.findall(text) for index in range(len(run) - 1)}
    return pairs | (set(fingerprints.stems(_UNSPACED.sub(" ", text))) - _COMMON)


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


def after(opening: re.Pattern[str], text: str) -> str:
    return text[match.end() :] if (match := opening.match(text)) else text


def sentences(text: str) -> list[str]:
    """Each is a stretch of the text itself, so that it can serve as a quote."""
    pieces = (piece.strip() for line in text.splitlines() for piece in _END.split(_BULLET.sub("", line)))
    return [piece for piece in pieces if piece]


def plain(sentence: str) -> str:
    return " ".join(_LINK.sub(r"\1", sentence).replace("**", "").replace("’", "'").split())


def title(text: str) -> str:
    """A first word that could be a name, such as `pnpm`, keeps its case unless it is plainly English."""
    text = text.strip().rstrip(".!:;,。！ ")
    return text[0].upper() + text[1:] if _ORDINARY.match(text) else text


_ORDINARY = re.compile(
    r"(?:the|an?|all|any|every|our|my|we|i|you|this|there|in|on|for|when|whenever|before|after|if|no|do|don't|dont"
    r"|always|never|use|prefer|avoid|stop|keep|run|write|put|let's|only|please|tests?|commits?) "
)
