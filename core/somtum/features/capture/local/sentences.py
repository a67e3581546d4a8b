"""Cutting text into sentences, and making a title of one."""

import re

LONGEST = 280

_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.)\s+|(?<=[。！？])|(?<=[.!?]\*\*)\s+"
    r"|(?<=,) (?=(?:so )?(?:can|could) you\b)"
)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)")


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


def after(opening: re.Pattern[str], text: str) -> str:
    return text[match.end() :] if (match := opening.match(text)) else text


def split(text: str) -> list[str]:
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
