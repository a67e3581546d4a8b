"""Find the parts of a text that the user marked with `<private>`."""

import re

Span = tuple[int, int]

_TAG = re.compile(r"<(/?)private[ \t]{0,8}>", re.IGNORECASE)
_QUOTES = ("``", "''", '""', "“”", "‘’", "«»", "「」")
_NAMED_AFTER = (
    r"(?i)\s?(?:(?:and|or|/|…|\.\.\.)\s?<|(?:[a-z]+ )?(?:tags?|elements?|markers?|markup|blocks?|sections?|syntax)\b"
    r"|(?:is|hides|marks|means|keeps|works|text|content|parts?|spans?|regions?|fields?|attribute|keyword|wrapper) "
    r"|标签|標籤|タグ|태그|тег)"
)
_IN_A_SENTENCE = (
    r"[.,;)?!](?:\s|\Z)|\Z| (?:for|to|in|inside|within|on|when|so|if|and|or|around|before|only|as|that|which)\b"
)


def spans(text: str) -> list[Span]:
    """Tags included, in order. They may nest. One that is never closed hides the rest, unless it is only named."""
    found: list[Span] = []
    opened: list[re.Match[str]] = []
    for tag in _TAG.finditer(text):
        if _around(tag) == "``":
            continue
        if not tag[1]:
            opened.append(tag)
        elif opened:
            start, inside = opened.pop().span()
            if tag.start() - inside < 9 and text[inside : tag.start()].strip() in ("and", "or", "/", "...", "…"):
                continue
            while found and found[-1][0] > start:
                found.pop()
            found.append((start, tag.end()))
    rest = next((tag.start() for tag in opened if not _is_named(tag)), None)
    return found if rest is None else [*(span for span in found if span[0] < rest), (rest, len(text))]


def without_tags(text: str) -> str:
    return _TAG.sub(" ", text)


def _around(tag: re.Match[str]) -> str:
    return tag.string[tag.start() - 1 : tag.start()] + tag.string[tag.end() : tag.end() + 1]


def _is_named(tag: re.Match[str]) -> bool:
    """As in "the <private> tag", or "wrap it in <private>.". Not as in "log in with <private> hunter2"."""
    before, after = tag.string[max(tag.start() - 20, 0) : tag.start()], tag.string[tag.end() : tag.end() + 40]
    if _around(tag) in _QUOTES or (re.match(_NAMED_AFTER, after) and not re.match("[A-Za-z]", after)):
        return True
    return bool(re.search(r"(?<!\bis)(?<=[A-Za-z]) \Z", before) and re.match(_IN_A_SENTENCE, after))
