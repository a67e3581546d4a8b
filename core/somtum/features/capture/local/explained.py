"""What the agent explains: the cause of a fault, and how a tool surprised it."""

import re
from collections.abc import Iterator, Sequence

from somtum.features.capture import speech
from somtum.features.capture.prompt import Fact
from somtum.features.capture.speech import any_of
from somtum.sessions.digest import Line

_LEAD_IN = re.compile(
    r"(?i)(?:(?:ah+a?|oh|ok(?:ay)?|right|exactly|actually|wait|so|but|and|also|however|interesting|good catch|found it"
    r"|you're (?:absolutely )?right(?: that)?|(?:now )?i see(?: the (?:issue|problem))?(?: now)?"
    r"|(?:it )?turns out(?: that)?|note(?: that)?|gotcha|important|caveat)\b[\s,.!:;—–-]*+)*+"
)
_CAUSE = re.compile(
    r"(?i)(?:(?:i )?found )?(?:the )?(?P<firm>root |real |actual |underlying )?(?:\w+ )??"
    r"(?:(?P<named>cause|culprit|bug)|issue|problem|reason)"
    r"(?: here)?(?: (?:is|was)(?: that|:| (?:clear|simple)(?::| [—–-]))?|:) "
)
_MECHANISM = re.compile(r"(?i)\b(?:because|since|so|instead of|rather than|which|when|before|without|caus\w+)\b")
_FAILS_BECAUSE = any_of(
    r"\b(?:fail(?:s|ed|ing)?|hangs|hung|crash(?:es|ed)|breaks|broke|time[ds] out|flaky|deadlock\w*)\b.{0,80}\bbecause",
    r"\b(?:was|were|is) caused by\b|\b(?:happened|occurred) because\b",
)
# Such a fault is no slip of the moment, so its cause is worth keeping even where it names nothing.
_HARD_FAULT = re.compile(
    r"(?i)the (?:\w+ )?(?:leak|crash|deadlock|race|timeout|slowdown|regression|flaky test|flakiness|5\d\d)s? "
    r"(?:came from|(?:was|were) (?:due to|caused by)|(?:happened|occurred) because) "
)
_REVEALS = re.compile(r"(?i)\b(?:turns out|gotcha|caveat)\b")
_CHOSE = re.compile(
    r"(?i)(?:i|we) (?:chose|went with|picked|opted for) (?!to\b)(.*\b(?:over|rather than|instead of)\b.*\bbecause\b.*)"
)
_GOTCHA = any_of(
    r"\b(?:doesn't|does not|don't|do not) (?:support|allow|accept|automatically|work (?:with|on|in|inside))\b",
    r"\b(?:can't|cannot) (?:access|be used|handle|reach|see)\b|\b(?:is|are)(?:n't| not) (?:supported|compatible)\b",
    r"\b(?:silently|always(?! returns)|never) (?!passes)\w+[^si]s\b",
    r"\bonly (?:works|supports|accepts|returns)\b|\bgit-?ignored\b",
    r"\b(?:must|expects to|needs to|has to) be (?:run|called|imported|set|built) (?:from|before|after|with|in)\b",
    r"^the .{0,30}\b(?:tests|build|suite) requires? `",
    r"\b(?:must|should) always\b|\b(?:doesn't|does not) have .{1,40}\bso\b|\bwill fail (?:on|if|when|unless)\b",
    r"^(?:the )?`[^`]+`(?: \w+)? (?:(?:requires|needs) `|\w+s .{1,60}\bbut (?:doesn't|does not)\b)",
)
_UNSURE = any_of(
    r"\?|\b(?:might|may|maybe|could|would|probably|likely|possibly|perhaps|seems?|appears?|looks like|suspect)\b",
    r"\b(?:whether|yet|still|already|currently|now|let me|let's|i|my|we|you|your|lines? \d+|typo)\b",
    r"^(?:the )?(?:\w+ )?(?:test|assertion)s? (?:is |are |was )?(?:looking|expect|assert|check)",  # Its own slip.
    r"\bthe (?:mock|stub)\b|\b(?:says|according to|complain\w*)\b",  # A test's own trouble, or hearsay.
    r"\b(?:step \d|sandbox(?:ed)? (?:blocked|denied)|as expected|intentionally)\b",
)
_POINTS_ELSEWHERE = any_of(
    r"(?:it|its|they|this|that|these|those|there|if|since|both|one|some|in|with|at)\b", r"[^\w`]|\W*\d"
)
_NAMES_SOMETHING = re.compile(
    r"`[^`]+`|\w[_/.]\w|[a-z][A-Z]|(?<=[a-z,] )[A-Z]\w|^(?![Tt]he\b)\w+ (?:does|can|always|never|silently|only)"
)
_REMEDY = re.compile(r"(?i)\W*(?:(?:the )?(?:fix|solution|workaround)(?: is| was|\W*:)|(?:i )?fixed\b)")
_DID_NOT_HELP = any_of(
    r"\b(?:still|same (?:error|problem|issue|thing)|(?:did|does)(?:n'?t| not) (?:work|help|fix)|no luck|not it)\b",
    r"\b(?:wrong|revert|undo|are you sure)\b",
    r"\n.*(?:error|failed|exception|traceback)",
)
_TAKES_IT_BACK = re.compile(r"(?i)\bi was wrong\b|\bred herring\b|\b(?:was|is)(?:n't| not) the (?:cause|issue|problem)")
_TESTS_PASS = re.compile(r"(?i)\b(?:all|\d+)\W+(?:\w+\W+){0,2}tests (?:now )?(?:pass|are passing)")
_SHORTEST = 5


def facts(lines: Sequence[Line]) -> Iterator[Fact]:
    """While a fault is being hunted only the last cause counts, and none if the user says that it is still there."""
    causes: list[Fact] = []
    explained: set[str] = set()
    for index, line in enumerate(lines):
        if line.role in ("user", "relayed"):
            yield from [] if _DID_NOT_HELP.search(line.text[:600]) else causes[-1:]
            causes = []
        elif line.role == "agent":
            if _TAKES_IT_BACK.search(line.text):
                causes = []
            edited = [each.text for each in lines[index + 1 : index + 2] if each.role == "edited"]
            for fact in _explanations(line.text, tuple(edited[0].split(", ")) if edited else ()):
                if fact.kind == "bugfix":
                    causes.append(fact)
                elif not explained & (names := _paths(fact.title)):  # An agent thinking aloud says a thing many times.
                    explained |= names
                    yield fact
            if _TESTS_PASS.search(line.text):
                yield from causes[-1:]
                causes = []
    yield from causes[-1:]


def _paths(title: str) -> set[str]:
    return set(re.findall(r"`([\w./-]+/)[\w.-]*`", title))


def _explanations(text: str, edited: tuple[str, ...]) -> Iterator[Fact]:
    said = speech.sentences(speech.unquoted(text))
    for sentence, following in zip(said, [*said[1:], ""], strict=False):
        if len(sentence) <= 2 * speech.LONGEST and (found := _explanation(speech.plain(sentence))):
            kind, claim = found
            yield Fact(
                quote=sentence,
                kind=kind,
                title=speech.title(claim),
                body=speech.plain(following) if _REMEDY.match(following) and not following.endswith(":") else "",
                files=edited if kind == "bugfix" else (),
            )


def _explanation(sentence: str) -> tuple[str, str] | None:
    """Its kind, and the part of it that stands alone."""
    claim = speech.after(_LEAD_IN, sentence)
    if chose := _CHOSE.match(claim):
        return ("decision", f"Chose {chose[1]}") if _stands_alone(chose[1]) else None
    if _HARD_FAULT.match(claim):
        return ("bugfix", claim) if _stands_alone(claim) else None
    if cause := _CAUSE.match(claim):
        claim = claim[cause.end() :]
        claim = re.sub(r"^in (`[^`]+`)(?::| [—–-]) it ", r"\1 ", claim)
        if cause["firm"] or cause["named"]:
            return ("bugfix", claim) if _stands_alone(claim) else None
        # "The issue is that the link is missing" only says again what went wrong.
        explains = _MECHANISM.search(claim) or _GOTCHA.search(claim)
        return ("bugfix", claim) if explains and _stands_alone(claim) and _NAMES_SOMETHING.search(claim) else None
    revealed = _REVEALS.search(sentence.removesuffix(claim)) and _MECHANISM.search(claim)
    for part in (claim, claim.partition(" because ")[2]):
        kind = "bugfix" if _FAILS_BECAUSE.search(part) else "learning" if revealed or _GOTCHA.search(part) else None
        if kind and _stands_alone(part) and _NAMES_SOMETHING.search(part) and not _UNSURE.search(claim):
            return kind, part
    return None


def _stands_alone(claim: str) -> bool:
    sized = len(claim.split()) >= _SHORTEST and len(claim) <= speech.LONGEST
    return sized and not (claim.endswith(":") or _UNSURE.search(claim) or _POINTS_ELSEWHERE.match(claim))
