"""Guess from their words how two titles relate. A guess may flag a pair or stop a replacement, and never merges."""

import math
import re
from functools import lru_cache

from msgspec import Struct

from somtum.text import words

_FRAMING = frozenset(term.text for term in words.terms("always never use prefer avoid stop instead rather anymore"))
_CLAUSE = re.compile(r"[.,;:!]\s|\s[-–—]\s|\bbut\b")
_NEGATION = re.compile(r"(?i)\b(?:never|not|no|\w+n['’]t|dont|cannot|avoid|stop|without|instead of|rather than)\b")
_PURPOSE = re.compile(r"(?i)\bfor\b")
_CHANGE = re.compile(r"(?i)\b(?:now|no longer|any ?more|instead|switched|moved|new way)\b")
_LETTERS = re.compile(r"\b[^\W\d]{2}")
_VAGUE_WEIGHT = 0.5


class _Subject(Struct, frozen=True):
    terms: frozenset[str]
    weights: dict[str, float]
    """The terms, and what the tools among them are for."""
    topic: str | None
    """What it is about: the first term after "for", or else the first of all."""
    ruled_out: frozenset[str]


def _terms(text: str) -> list[words.Term]:
    return [term for term in words.terms(text) if term.role in ("word", "vague", "pair") and term.text not in _FRAMING]


@lru_cache(maxsize=10_000)
def _subject(title: str) -> _Subject:
    found = _terms(title)
    weights = {term.text: _VAGUE_WEIGHT if term.role == "vague" else 1 for term in found}
    purposes = {word: purpose for word in title.split() if (purpose := words.implied(word))}
    tools = {term.text: purpose for word, purpose in purposes.items() for term in _terms(word)}
    leading = _terms(_PURPOSE.split(title, maxsplit=1)[-1]) + found
    topic = next((tools.get(term.text, term.text) for term in leading if term.role != "vague"), None)
    negated = (rest for clause in _CLAUSE.split(title) for rest in _NEGATION.split(clause, maxsplit=1)[1:])
    ruled_out = frozenset(term.text for rest in negated for term in _terms(rest))
    return _Subject(frozenset(weights), weights | dict.fromkeys(purposes.values(), 1), topic, ruled_out)


def likeness(first: str, second: str) -> float:
    """From 0 with no term in common, to 1 with the same terms."""
    one, other = _subject(first).weights, _subject(second).weights
    shared = sum(one[term] for term in one.keys() & other.keys())
    return shared and shared / math.sqrt(sum(one.values()) * sum(other.values()))


def share_a_word(first: str, second: str) -> bool:
    """Even one such as "use", which `likeness` leaves out."""
    one, other = ({term.text for term in words.query(title)} - {"alway", "never"} for title in (first, second))
    return bool(one & other) or likeness(first, second) > 0


def share_a_topic(first: str, second: str) -> bool:
    one, other = _subject(first), _subject(second)
    return one.topic in other.weights or other.topic in one.weights


def have_one_topic(first: str, second: str) -> bool:
    return _subject(first).topic is not None and _subject(first).topic == _subject(second).topic


def announces_a_change(title: str) -> bool:
    return bool(_CHANGE.search(title))


def is_same(first: str, second: str) -> bool:
    """True of "Deploy with Fly" and "Deploy with Heroku". False of "Redis for jobs" and "Redis for sessions"."""
    return likeness(first, second) >= (0.4 if share_a_topic(first, second) else 1)


def is_parallel(later: str, earlier: str, said: str = "") -> bool:
    """It says the same of another thing, as "Deploy the docs to Fly" does after "Deploy the API to Fly".

    Not if only a number or a tool differs, or if what was `said` names what it takes the place of.
    """
    new, old = ([term.text for term in _terms(title)] for title in (later, earlier))
    if not (new and old) or new[0] != old[0]:
        return False
    came, went = (" ".join(term for term in one if term not in other) for one, other in ((new, old), (old, new)))
    # A last word that differs is mostly the new value. Several are another thing.
    if new[-1] != old[-1] and (announces_a_change(later) or min(len(came.split()), len(went.split())) < 2):
        return False
    if not (_LETTERS.search(came) and _LETTERS.search(went)) or set(went.split()) <= _subject(said).terms:
        return False
    return not (words.implied(came) and words.implied(came) == words.implied(went))


def disagree(first: str, second: str) -> bool:
    """One rules out what the other asks for."""
    one, other = _subject(first), _subject(second)
    return bool((one.ruled_out ^ other.ruled_out) & one.terms & other.terms)


def is_near(first: str, second: str) -> bool:
    """They differ in a detail or in their wording."""
    return likeness(first, second) >= 0.8 and not disagree(first, second)


def is_reversal(later: str, earlier: str) -> bool:
    """The opposite, with no word that could narrow it to an exception."""
    return _subject(later).terms == _subject(earlier).terms and disagree(later, earlier)


def repeats(later: str, earlier: str) -> bool:
    """The same names, spelt the same way and in the same sense. Only the words between them differ."""
    return bool(_names(later)) and _names(later) == _names(earlier) and not disagree(later, earlier)


def _names(title: str) -> set[str]:
    found = (word.rstrip(".,;:!") for word in title.split())
    return {word.lower() if word.istitle() else word for word in found if _terms(word) or not word.isalpha()}
