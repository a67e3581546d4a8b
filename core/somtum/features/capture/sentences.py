"""Split a prompt into sentences, and separate what was typed from what was pasted."""

import re

LONGEST = 280
"""Characters. A longer sentence makes no title."""
BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")

_END = re.compile(
    r"(?<=[.!?؟।])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.)\s+|(?<=[。！？])|(?<=[.!?]\*\*)\s+"
    r"|(?<=,) (?=(?:so )?(?:can|could) you\b(?! (?:please )?fix (?:it|that|this)))"
)
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)")
_QUOTED = re.compile(r"^[ \t]*```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.MULTILINE | re.DOTALL)
_LONG_PROMPT = 2500
_INTRODUCES_A_PASTE = re.compile(
    r"(?i)\b(?:here(?:'s| is| are)|below|(?<!do the )(?<!avoid the )following"
    r"|this|these|pasted?|says?|said|wrote|got|from)\b"
    r"(?!.*\b(?:rules?|conventions?|preferences?|now on|remember|in mind)\b).*:\s*$"
    r"|^\s*(?:#{1,4} \S|\"\"\"|'''|---+\s*$|<\w+[^>]*>\s*$|Traceback |\[Pasted)"
)
_MACHINE_MADE = re.compile(r"^(?:\t| {4})|^\W*(?:\d+:\d\d|\w*(?i:error|warn(?:ing)?|hint|fatal|info)\b\W)|^(?://|#|\$)")
_ORDINARY = re.compile(
    r"(?:the|an?|all|any|every|our|my|we|i|you|this|there|in|on|for|when|whenever|before|after|if|no|do|don't|dont"
    r"|always|never|use|prefer|avoid|stop|keep|run|write|put|let's|only|please|tests?|commits?) "
)


def typed_lines(prompt: str) -> list[str]:
    """Without what looks pasted. Of a long prompt, only the first and last paragraphs are likely to be typed."""
    paragraphs = re.split(r"\n\s*\n", _QUOTED.sub("\n", prompt).strip())
    if len(prompt) > _LONG_PROMPT:
        ends = dict.fromkeys((paragraphs[0], paragraphs[-1]))
        paragraphs = [each for each in ends if len(each) < _LONG_PROMPT / 2]
    kept: list[str] = []
    for line in "\n".join(paragraphs).splitlines():
        if _INTRODUCES_A_PASTE.search(line[-300:]):
            return [*kept, line]
        kept += [] if _MACHINE_MADE.search(line) else [line]
    return kept


def split(line: str) -> list[str]:
    """Each is a stretch of the line itself, so that it can serve as a quote."""
    return [piece.strip() for piece in _END.split(BULLET.sub("", line)) if piece.strip()]


def plain(sentence: str) -> str:
    return " ".join(_LINK.sub(r"\1", sentence).replace("**", "").replace("’", "'").split())


def title(text: str) -> str:
    """A first word that could be a name, such as `pnpm`, keeps its case unless it is plainly English."""
    text = text.strip().rstrip(".!:;,。！ ")
    return text[0].upper() + text[1:] if _ORDINARY.match(text) else text


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)
