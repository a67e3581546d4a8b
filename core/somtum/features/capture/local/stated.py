"""What the person has stated, in their own words and not in what they pasted."""

import re
from collections.abc import Sequence

from somtum.features.capture import speech
from somtum.features.capture.local import reversals, statements
from somtum.features.capture.prompt import Fact
from somtum.features.capture.speech import any_of
from somtum.sessions.digest import Line
from somtum.text import excerpts

_TAKES_IT_BACK = re.compile(
    r"(?i)\b(?:(?:scratch|forget|ignore|disregard) (?:that|what i (?:just )?said)|i take that back)\W*$"
)
_GIVES_A_REASON = re.compile(r"(?i)(?:because|otherwise|the reason|it's|it is|it \w+s|they|that way|that's because)\b")

_LONG = 2500
_INTRODUCES_A_PASTE = any_of(
    r"\b(?:here(?:'s| is| are)|below|following|this|these|pasted?|says?|said|wrote|got|from)\b"
    r"(?!.*\b(?:rules?|conventions?|preferences?|now on|remember|in mind)\b).*:\s*$",
    r"^\s*(?:#{1,4} \S|\"\"\"|'''|---+\s*$|<\w+[^>]*>\s*$|Traceback |\[Pasted)",
)
_MACHINE_MADE = re.compile(r"^(?:\t| {4})|^\W*(?:\d+:\d\d|\w*(?i:error|warn(?:ing)?|hint|fatal|info)\b\W)|^(?://|#|\$)")


def facts(lines: Sequence[Line]) -> list[Fact]:
    # Beside typed prompts, what is relayed is a paste, a file or another agent's message.
    speaking = "user" if any(line.role == "user" for line in lines) else "relayed"
    found: list[Fact] = []
    just_stated = False
    for index, line in enumerate(lines):
        if line.role != speaking:
            continue
        if index and (chosen := _chosen(lines[index - 1], line)):
            found.append(chosen)
            continue
        said = speech.sentences(_typed(line.text))
        for earlier, sentence, following in zip(["", *said], said, [*said[1:], ""], strict=False):
            if just_stated and _TAKES_IT_BACK.search(sentence):
                found.pop()
            plain = speech.plain(sentence)
            statement = None if statements.limits_a_task(plain, earlier) else statements.recognised(plain)
            just_stated = statement is not None
            if statement:
                found.append(_fact(*statement, sentence, following, lines[max(index - 3, 0) : index]))
    return found


def _fact(kind: str, title: str, sentence: str, following: str, before: Sequence[Line]) -> Fact:
    reason = following if _GIVES_A_REASON.match(following) and not statements.PASSING.search(following) else ""
    title, context = _completed(title, before)
    return Fact(quote=sentence, kind=kind, title=title, body=reason[: speech.LONGEST] or context)


_OFFERS_A_CHOICE = re.compile(r"(?i)(?=.*\bshould\b)(?!.*\b(?:i|next|proceed|first|now|this|it)\b)[^\n.?]{15,170}\?")
_NO_CHOICE = any_of(
    r"\?|\n|^\W*(?:yes|no|ok|sure|option \w|\d|both|the \w+ one)\W*$",
    r"\b(?:you|idea|know|whatever|first|wait|later|stop)\b",
)


def _chosen(question: Line, answer: Line) -> Fact | None:
    """The answer to the agent's question on how something should be."""
    if question.role != "agent" or answer.role != "user" or len(answer.text) > 100 or _NO_CHOICE.search(answer.text):
        return None
    asked = _OFFERS_A_CHOICE.fullmatch(question.text)
    return asked and Fact(quote=answer.text, kind="decision", title=speech.title(f"{question.text} {answer.text}"))


def _typed(text: str) -> str:
    """Less what looks pasted. Of a long text, only the first and last paragraphs are likely to be the person's."""
    paragraphs = re.split(r"\n\s*\n", speech.unquoted(text).strip())
    if len(text) > _LONG:
        paragraphs = [each for each in dict.fromkeys((paragraphs[0], paragraphs[-1])) if len(each) < _LONG / 2]
    kept: list[str] = []
    for line in "\n".join(paragraphs).splitlines():
        if _INTRODUCES_A_PASTE.search(line[-300:]):
            return "\n".join([*kept, line])
        kept += [] if _MACHINE_MADE.search(line) else [line]
    return "\n".join(kept)


_BARE_INSTEAD = re.compile(r"(?i)^Use (.{1,60}?),? instead\b(?! of)")
_PROPOSED = re.compile(r"(?i)\b(?:use|using|install|installing|with) (?!the\b|an?\b|it\b|th\w+)(`[^`]+`|[\w.+-]*\w)")


def _completed(title: str, before: Sequence[Line]) -> tuple[str, str]:
    """ "Use X instead" makes sense only beside what it answered. Returns a title and a body."""
    bare = _BARE_INSTEAD.match(title)
    answered = [line for line in before if line.role in ("agent", "ran")]
    if not bare or not answered:
        return title, ""
    rivals = reversals.rivals(bare[1].strip("`"))
    named = [word for line in answered for word in re.findall(r"\w+", line.text) if word in rivals]
    last = (speech.sentences(answered[-1].text) or [""])[-1]
    proposed = _PROPOSED.findall(last) if answered[-1].role == "agent" else []
    if other := named[-1:] or (proposed if len(proposed) == 1 else []):
        title = f"{bare[0]} of {other[0]}{title[bare.end() :]}"
    return title, f"In answer to: {excerpts.start(speech.plain(last), 160)}"
