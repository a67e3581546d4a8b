"""What the agent explains: the cause of a fault that it went on to fix, and how a tool surprised it."""

import re
from collections.abc import Iterator, Sequence

from somtum.backends.local import sentences
from somtum.capture import speech
from somtum.capture.values import Fact, Line

_LEAD_IN = re.compile(
    r"(?i)(?:(?:ah+a?|oh|ok(?:ay)?|right|exactly|actually|wait|so|but|and|also|however|interesting|good catch|found it"
    r"|you're (?:absolutely )?right|(?:now )?i (?:see|found|understand)(?: the (?:issue|problem|bug|cause))?(?: now)?"
    r"|(?:it )?turns out(?: that)?|note(?: that)?|gotcha|important|caveat)\b[\s,.!:;—–-]*+)*+"
)
_CAUSE = re.compile(
    r"(?i)(?:the )?(?:(?:real|actual|main|underlying) )?(?:root cause|cause|issue|problem|bug|culprit|reason)"
    r"(?: here)?(?: (?:is|was)(?: that|:)?|:) "
)
_FAILS_BECAUSE = re.compile(
    r"(?i)\b(?:fail(?:s|ed|ing)|hangs|hung|crash(?:es|ed)|breaks|broke|timed out|times out|flaky|deadlock\w*|leak\w*)\b"
    r".{0,80}\bbecause\b|\b(?:was|were|is) caused by\b"
)
_GOTCHA = re.compile(
    r"(?i)\b(?:(?:doesn't|does not|don't|do not) (?:support|allow|accept|automatically|work (?:with|on|in|inside))"
    r"|(?:can't|cannot) (?:access|be used|handle|reach|see)|(?:isn't|is not|aren't|are not) (?:supported|compatible)"
    r"|silently \w+s|(?:always|never) \w+[^s]s|only (?:works|supports|accepts)|(?:is|are) git-?ignored"
    r"|(?:must|expects to|needs to|has to) (?:be )?(?:run|called|imported|set|built) (?:from|before|after|with|in)"
    r"|(?:must|should) always|(?:doesn't|does not) have .{1,40}\bso\b|will fail (?:on|if|when|unless))\b"
)
_UNSURE = re.compile(
    r"(?i)\?|\b(?:might|may|maybe|could|would|probably|likely|possibly|perhaps|seems?|appears?|looks like|i think"
    r"|suspect|whether|yet|still|currently|now|let me|let's|i|i'm|i'll|my|we|we're|you|your|lines? \d+|typo)\b"
)
_POINTS_ELSEWHERE = re.compile(
    r"(?i)(?:it|its|they|this|that|these|those|there|if|when|since|both|one|some)\b|\W*[|#✅]"
)
_NAMES_SOMETHING = re.compile(r"`[^`]+`|\w[_/.]\w|[a-z][A-Z]|(?<=[a-z,] )[A-Z]\w|^(?!The\b|An?\b)[A-Z]\w+ (?:does|can)")
_DID_NOT_HELP = re.compile(
    r"(?i)\b(?:still|same (?:error|problem|issue|thing)|(?:did|does)(?:n'?t| not) (?:work|help|fix)|no luck|not it"
    r"|wrong|revert|undo)\b"
)
_TAKES_IT_BACK = re.compile(
    r"(?i)\bi was wrong\b|\bred herring\b|\b(?:wasn't|was not|isn't) the (?:cause|issue|problem)"
)
_SHORTEST = 5


def facts(lines: Sequence[Line]) -> Iterator[Fact]:
    """Between two prompts only the last cause counts, and none if the next prompt says that the fault is still there."""
    causes: list[Fact] = []
    gotchas: list[Fact] = []
    for index, line in enumerate(lines):
        if line.role in ("user", "relayed"):
            yield from gotchas
            yield from [] if _DID_NOT_HELP.search(line.text[:200]) else causes[-1:]
            causes, gotchas = [], []
        elif line.role == "agent":
            causes = [] if _TAKES_IT_BACK.search(line.text) else causes
            for fact in _explanations(line.text, _edited_next(lines[index + 1 : index + 4])):
                (causes if fact.kind == "bugfix" else gotchas).append(fact)
    yield from gotchas + causes[-1:]


def _edited_next(lines: Sequence[Line]) -> tuple[str, ...]:
    return next((tuple(line.text.split(", ")) for line in lines[:1] if line.role == "edited"), ())


def _explanations(text: str, files: tuple[str, ...]) -> Iterator[Fact]:
    said = sentences.split(speech.unquoted(text))
    for sentence, following in zip(said, [*said[1:], ""], strict=False):
        if len(sentence) > 2 * sentences.LONGEST:
            continue
        claim = sentences.plain(sentence)
        claim = claim[lead.end() :] if (lead := _LEAD_IN.match(claim)) else claim
        cause = _CAUSE.match(claim)
        claim = claim[cause.end() :] if cause else claim
        kind = "bugfix" if cause or _FAILS_BECAUSE.search(claim) else "learning" if _GOTCHA.search(claim) else None
        if kind and _stands_alone(claim):
            remedy = sentences.plain(following) if _REMEDY.match(following) and not following.endswith(":") else ""
            title = sentences.title(claim)
            yield Fact(quote=sentence, kind=kind, title=title, body=remedy, files=files if kind == "bugfix" else ())


_REMEDY = re.compile(
    r"(?i)\W*(?:(?:the )?(?:fix|solution|workaround)|(?:i )?fixed|i (?:need to|changed|switched)|use)\b"
)


def _stands_alone(claim: str) -> bool:
    return (
        len(claim.split()) >= _SHORTEST
        and len(claim) <= sentences.LONGEST
        and not claim.endswith(":")
        and not _UNSURE.search(claim)
        and not _POINTS_ELSEWHERE.match(claim)
        and bool(_NAMES_SOMETHING.search(claim))
    )
