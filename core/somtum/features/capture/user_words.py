"""Check a title against what the user typed.

No word list can tell, in every language, whether two wordings mean the same: one small word inverts a rule, or widens
it. So a rule keeps a model's title only if that is the user's whole sentence but for English filler. Otherwise the
user's sentence becomes the title, or there is no rule.
"""

import re
from collections.abc import Iterator

from somtum.features.capture import local, sentences
from somtum.features.capture.local import english
from somtum.memory import subjects
from somtum.text import words

_NEGATION = re.compile(r"\b(?:never|do not|don'?t|must not|mustn't|should not|shouldn't|instead of|rather than|not)\b")
_FILLER = re.compile(
    r"\b(?:(?<!not )always|(?<!not )(?:must|should)|please|the|an?|we|you(?= must| should)|from now on|going forward"
    r"|in this (?:repo|repository|project|codebase))\b(?![-./]\w)"
)
_REASON = re.compile(r"(?i),? because .*|, it (?:is |\w+s ).*")
_CONDITION = re.compile(r"(?i)\b(?:but|unless|except|if|only|until|when)\b")
_FOR_EVER = re.compile(r"(?i)\b(?:always|never|every|from now on)\b")
_REPORTS = re.compile(r"(?i)(?:you|it|i|they) (?:always|never|keeps?|kept|did|didn't|just|\w+ed)\b")
"""As in "You always skip the tests", which asks for the opposite."""
_PLAINLY_ENGLISH = re.compile(r"(?i)\b(?:the|are|this|that|it|and|with|please)\b")
_FINISHED = re.compile(r"[.!?。！？]\W*$")


def around(quote: str, prompt: str) -> list[str]:
    """The whole typed sentences that a quote touches. There are none if it was only pasted."""
    lines = sentences.typed_lines(prompt)
    text = "\n".join(lines)
    if (start := text.find(quote)) < 0:
        return []
    found, offset = [], 0
    for number, line in enumerate(lines):
        at, said = 0, sentences.split(line)
        for index, sentence in enumerate(said):
            at = line.index(sentence, at) + len(sentence)
            if offset + at > start and offset + at - len(sentence) < start + len(quote):
                before = "" if index or local.statement(sentence) else _unfinished(lines[:number], line)
                after = "" if said[index + 1 :] else _continuation(sentence, lines[number + 1 : number + 2])
                found.append(sentences.plain(f"{before} {sentence} {after}"))
        offset += len(line) + 1
    return found


def _unfinished(earlier: list[str], line: str) -> str:
    """What a line may depend on: the heading of its list, as in "Never:", or the start of a wrapped sentence."""
    listed = bool(sentences.BULLET.match(line))
    above = next((each for each in reversed(earlier) if not (listed and sentences.BULLET.match(each))), "")
    return "" if _FINISHED.search(above) else "".join(sentences.split(above)[-1:])


def _continuation(sentence: str, following: list[str]) -> str:
    goes_on = following and following[0].lstrip()[:1].islower() and not _FINISHED.search(sentence)
    rest = "".join(sentences.split(following[0])[:1]) if goes_on else ""
    return "" if local.statement(rest) else rest


def rule(title: str, said: list[str]) -> str | None:
    """The title of the rule that these sentences state, or None if they do not show one."""
    if len(said) > 1 and not any(map(local.is_passing, said)) and _words(title) == _words(" ".join(said)):
        return title
    for sentence in sorted(said, key=lambda sentence: -_share(title, sentence)):
        if local.is_passing(sentence) or len(sentence) > sentences.LONGEST:
            continue
        stated = local.statement(sentence)
        own = stated[1] if stated else sentences.title(english.without_lead_in(sentence))
        if not stated and _REPORTS.match(own):
            continue
        if not stated and _FOR_EVER.search(title) and not _FOR_EVER.search(sentence):
            continue  # "Skip the tests" is not "Always skip the tests".
        if _words(title) in map(_words, _wordings(own)):
            return title
        # In English, a statement that `local` does not know is likely to be none.
        share = _share(title, sentence)
        if share == 1 or (share > 0.5 and not _PLAINLY_ENGLISH.search(sentence)):
            return own
        if stated and (share or stated[0] == "rule"):
            return own
    return None


def reason(body: str, prompt: str) -> str:
    """A rule's body is obeyed like its title, so it too must be sentences that the user typed."""
    typed = [sentences.plain(each) for line in sentences.typed_lines(prompt) for each in sentences.split(line)]
    reasons = [match[0] for sentence in typed if (match := _REASON.search(sentence))]
    own = {_words(text).removeprefix("because ") for text in [*reasons, *typed] if not local.is_passing(text)}
    wanted = (_words(each).removeprefix("because ") for line in body.splitlines() for each in sentences.split(line))
    return body if all(each in own for each in wanted) else ""


def belie(title: str, said: list[str]) -> bool:
    """Whether these sentences speak against a rule: they only ask or hold for the moment, or they say the opposite."""
    return all(local.is_passing(each) or _REPORTS.match(each) or subjects.disagree(title, each) for each in said)


def supports(title: str, said: list[str]) -> bool:
    """A looser check, for what is no rule: the title is largely made of the user's words, and denies no more."""
    text = " ".join(sentence for sentence in said if not sentence.endswith(("?", "？")))
    return _share(title, text) >= 0.5 and bool(_NEGATION.search(title.lower())) <= bool(_NEGATION.search(text.lower()))


def terms(text: str) -> set[str]:
    """The stems that carry its subject."""
    return {term.text for term in words.terms(_words(text)) if term.role in ("word", "vague", "pair")}


def _share(title: str, sentence: str) -> float:
    """How much of the title's subject is in the sentence."""
    wanted = terms(title)
    return len(wanted & terms(sentence)) / len(wanted) if wanted else 0


def _wordings(sentence: str) -> Iterator[str]:
    yield sentence
    if (why := _REASON.search(sentence)) and not _CONDITION.search(why[0]):
        yield sentence[: why.start()]


def _words(text: str) -> str:
    """In their order, with their signs. Every way of saying no becomes "not"."""
    text = _FILLER.sub(" ", _NEGATION.sub("not", sentences.plain(text).lower().replace("`", "")))
    return " ".join(filter(None, (word.lstrip("\"'“(").rstrip("\"'”).,;:!。！") for word in text.split())))
