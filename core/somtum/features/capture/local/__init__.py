"""`local`: find what the user states as lasting, with no model and no tokens. It prefers nothing to junk."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from somtum.features.capture import sentences
from somtum.features.capture.answers import Fact
from somtum.features.capture.local import english, other_languages
from somtum.sessions.digest import Line, joined
from somtum.text.redaction import MARK

_TAKES_IT_BACK = re.compile(
    r"(?i)(?<!n't )(?<!not )(?<!never )\b(?:(?:forget|ignore|disregard) (?:that|what i (?:just )?said)\W*$"
    r"|(?:scratch (?:that|what i (?:just )?said)|i take that back)(?:\W*$| ?[,;:—–-]))"
)
_GIVES_A_REASON = re.compile(r"(?i)(?:because|otherwise|the reason|that way|that's because)\b")


def facts(batch: Sequence[Line]) -> list[Fact]:
    """The latest first."""
    # Beside typed prompts, what is relayed is a paste, a file or another agent's message.
    speaking = "user" if any(line.role == "user" for line in batch) else "relayed"
    found: list[Fact] = []
    just_stated = False
    for said in _prompts(batch, speaking):
        for before, sentence, after in zip(["", *said], said, [*said[1:], ""], strict=False):
            if just_stated and _takes_it_back(sentence):
                found.pop()
            stated = None if english.limits_a_task(sentence, before) else statement(sentence)
            just_stated = stated is not None
            if stated:
                reason = after[: sentences.LONGEST] if _GIVES_A_REASON.match(after) and not is_passing(after) else ""
                found.append(Fact(quote=sentence, kind=stated[0], title=stated[1], body=reason))
    return list({fact.title: fact for fact in found}.values())[::-1]


def taken_back(batch: Sequence[Line]) -> set[str]:
    """The typed sentences that the next one withdraws."""
    said = chain.from_iterable(_prompts(batch, "user"))
    return {sentences.plain(sentence) for sentence, after in pairwise(said) if _takes_it_back(after)}


def _takes_it_back(sentence: str) -> bool:
    return bool(_TAKES_IT_BACK.search(sentences.plain(sentence)))


def _prompts(batch: Sequence[Line], role: str) -> Iterator[list[str]]:
    for prompt in joined(line for line in batch if line.role == role):
        yield [sentence for line in sentences.typed_lines(prompt.text) for sentence in sentences.split(line)]


def statement(sentence: str) -> tuple[str, str] | None:
    """Its kind and title, if this sentence states something lasting."""
    text = sentences.plain(sentence)
    if len(text) > sentences.LONGEST or is_passing(text) or text.rstrip(".! ").endswith(MARK):
        return None
    if found := english.statement(text):
        return found[0], sentences.title(found[1])
    return (kind, sentences.title(text)) if (kind := other_languages.kind(text)) else None


def is_passing(sentence: str) -> bool:
    """Whether it is a question, a guess, hearsay, or meant for the moment."""
    return english.is_passing(sentence) or other_languages.is_passing(sentence)
