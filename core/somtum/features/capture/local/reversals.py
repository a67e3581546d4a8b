"""Whether one statement takes back another. In doubt it does not, and both are kept."""

import re

from msgspec import Struct

from somtum.features.capture import speech
from somtum.features.capture.prompt import Fact
from somtum.text import fingerprints

_REASON = re.compile(r"(?i)\b(?:because|since)\b.*")
_AGAINST = re.compile(r"(?i)\b(?:never|not|don'?t|no longer|stop|avoid|instead of|rather than|over|away from)\b")
_FOR = re.compile(r"(?i)[,;]|\b(?:but|always|for|in|when)\b")
_MOVED = re.compile(r"(?i)\b(?:switch|mov|migrat)\w* (.*?)\bfrom (.+?) to (.+)")
_CHOICE = re.compile(r"\b(?:use|with|on) (?P<tool>[\w.+-]+)(?P<place> for the )?")
_RIVALS = ({"npm", "pnpm", "yarn", "bun"}, {"pip", "uv", "poetry", "conda"}, {"python", "python3"}, {"tabs", "spaces"})
_ONLY_FRAMING = speech.terms("decided agreed chose switched moved going go let ll ve re will with stick like please")


class _Stance(Struct, frozen=True):
    wanted: frozenset[str]
    unwanted: frozenset[str]


def _terms(text: str) -> frozenset[str]:
    return frozenset(speech.terms(text) - _ONLY_FRAMING)


def _stance(title: str) -> _Stance:
    """ "Use pnpm instead of npm for installs" wants pnpm and installs, and does not want npm."""
    text = _REASON.sub("", title)
    if moved := _MOVED.search(text):
        text = f"{moved[1]} {moved[3]}, not {moved[2]}"
    first, *rest = _AGAINST.split(text)
    clauses = [[*_FOR.split(part, maxsplit=1), ""] for part in rest]
    return _Stance(
        _terms(" ".join([first, *(clause[1] for clause in clauses)])),
        _terms(" ".join(clause[0] for clause in clauses)),
    )


def reverses(later: str, earlier: str) -> bool:
    """One wants the very thing that the other rules out, and the earlier says nothing besides."""
    new, old = _stance(later), _stance(earlier)
    if not (new.unwanted or old.unwanted):
        return _fills_the_same_place(later, earlier)
    opposed = (new.unwanted and new.unwanted <= old.wanted) or (old.unwanted and old.unwanted <= new.wanted)
    if not opposed or new.unwanted & old.unwanted:
        return False
    before, now = old.wanted | old.unwanted, new.wanted | new.unwanted
    # "Never use Redis for the queue" is an exception to "Use Redis", and does not end it.
    narrower = new.unwanted and not _names_another(later) and now - before
    return (old.wanted or old.unwanted) <= now and not narrower


def rivals(tool: str) -> set[str]:
    return next((group - {tool} for group in _RIVALS if tool in group), set())


def _fills_the_same_place(later: str, earlier: str) -> bool:
    """ "The queue" has one tool, and a project one package manager. "For tests" may have many."""
    new, old = (_CHOICE.search(_REASON.sub("", title).lower().replace("`", "")) for title in (later, earlier))
    if not (new and old) or new["tool"] == old["tool"]:
        return False
    same_place = _terms(new.string.replace(new["tool"], "")) == _terms(old.string.replace(old["tool"], ""))
    return same_place and bool((new["place"] and old["place"]) or old["tool"] in rivals(new["tool"]))


def _names_another(title: str) -> bool:
    return bool(
        _MOVED.search(title) or _terms(_AGAINST.split(title)[0]) or re.search(r"(?i)[,;] (?:\w+ )?use\b", title)
    )


def repeats(later: str, earlier: str) -> bool:
    """The same subject in the same order and sense, as "Use pnpm, not npm" and "Always use pnpm instead of npm"."""
    terms = _terms(later)
    order = [[stem for stem in fingerprints.stems(title) if stem in terms] for title in (later, earlier)]
    same = terms == _terms(earlier) and order[0] == order[1] and _stance(later) == _stance(earlier)
    return bool(terms) and same and re.findall(r"[\d+#]\S*", later) == re.findall(r"[\d+#]\S*", earlier)


def last_words(facts: list[Fact]) -> list[Fact]:
    """Of facts in the order said, those that nothing later takes back or repeats. The latest comes first."""
    kept: list[Fact] = []
    for fact in facts[::-1][:200]:
        if not any(reverses(later.title, fact.title) or repeats(later.title, fact.title) for later in kept):
            kept.append(fact)
    return kept
