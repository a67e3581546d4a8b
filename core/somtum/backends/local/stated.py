"""What the person states: rules, preferences, decisions and corrections. A task, a question or a paste is none."""

import re
from collections.abc import Iterator, Sequence

from somtum.backends.local import languages, sentences
from somtum.backends.local.sentences import any_of
from somtum.capture import excerpts, speech
from somtum.capture.values import Fact, Line
from somtum.doors.redacting import MARK

_LEAD_IN = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|oh|ah|hey|hmm+|yes|yeah|yep|right|good|great|thanks|thank you|well|wait|sorry|nope|again"
    r"|actually|also|and|but|so|please|pls|btw|by the way|one more thing|on second thought|scratch that|i told you"
    r"|to be clear|change of plans?|correction|just|no(?=\s*[,.!:;—–-]| no\b| use\b| don))\b[\s,.!:;—–-]*+)*+"
)
_ASKED_POLITELY = re.compile(r"(?i)(?:can|could) you (?:please )?((?:always|never|stop \w+ing) [^?]+)\??")
_STANDING = (
    r"from now on|from here on(?: out)?|going forward|in (?:the )?future|next time|as a rule|by convention|in general"
)
_ANNOUNCED = re.compile(
    r"(?i)(?:(?P<fact>(?:remember|keep in mind|bear in mind|don't forget|for future reference|fyi|heads[ -]up)"
    r"(?: this| for (?:later|next time|the future))?(?: that\b|\s*[:,—-]|(?= (?:we|the|our|to|always|never)\b)))"
    rf"|(?P<rule>(?:{_STANDING})\b[,:]?|(?:(?:new|house|project|team|our|one|the) )?(?:rule|convention|policy)"
    r"(?: here)?(?: is that| is:|:))|(?P<decision>(?:final )?decision:)|important:|note:|note that)\s*(?:please |to )?"
)
_CLAUSE = r"(?:^|[,:;—–] |- |\b(?:and|but|so|please|repo|repository|project|codebase|here) )"
_VERB = r"(?!mind\b|ever mind|been\b|the\b|an?\b|seen\b|had\b|got\b|heard\b|\w+(?:[^su]s|[^e]ed|[^r]ing)\b)[a-z]+\b"
_HABIT = (
    r"(?:use|add|commit|push|edit|modify|touch|mock|write|put|run|import|create|log|call|include|hard-?code|squash"
    r"|rebase|amend|force[ -]push|merge|install|store|leave|rely|catch|print|deploy|mention|introduce)"
)
_DONT = r"(?:don'?t|do not)"
_NOT_ONE_THING = r"(?!(?:the|this|that|these|those|it|them|my|any|anything|code|files?|changes|tools)\b)"
_RULE = any_of(
    rf"{_CLAUSE}(?:always|never|{_DONT} ever) {_VERB} \S",
    rf"{_CLAUSE}(?:always|never) {_HABIT}$",
    rf"\bwe (?:always|never) {_VERB}",
    r"\b(?:must|should|shall|(?:you|sure|remember) to|make sure (?:that )?you) (?:always|never) (?!have\b)",
    r"\bmust not\b|\bmustn't\b|\b(?:is|are) (?:forbidden|banned|off[ -]limits) ?(?:here|in\b|$)",
    r"^(?:all|every|any|each) .{3,60}\b(?:must|should|ha(?:ve|s) to|needs? to|go(?:es)? (?:in|through)|lives? in)\b",
    r"^(?!the\b|these\b|those\b)(?:[\w`-]+ ){0,2}[\w`-]+s (?:must|go in|live in|belong in) ",
    rf"{_CLAUSE}i(?: (?:really|much|strongly|generally|usually|always))* (?:prefer|dislike|hate) (?!to know)",
    rf"{_CLAUSE}i (?:always|never) want\b|^i (?:don't|do not) like (?!how\b){_NOT_ONE_THING}",
    r"^(?:we )?prefer \S",
    rf"{_CLAUSE}(?:{_DONT} use|stop using|avoid using|only use|only ever) \S",
    rf"{_CLAUSE}(?:{_DONT} {_HABIT}|stop (?:adding|writing|putting|creating)) {_NOT_ONE_THING}\S",
    rf"^(?:{_DONT} {_HABIT}|avoid) .*\b(?:because|directly|manually|by hand|unless|without asking|in this repo)",
    r"^i (?:don't|didn't|do not) find .{3,80} (?:helpful|useful)\W*$",
    r"^use .{2,80}\b(?:instead|rather than|not|never|in this (?:repo|project)|everywhere)\b",
    rf"^(?:whenever|every time) you\b.*, {_VERB}",
    r"^(?:run|use|add|write|update) .{2,80}\b(?:before|after|for|on) (?:every|each|any) \w",
    r"^run .{2,80}\bbefore (?:committing|pushing|merging)\b",
    rf"\w.*\b(?:{_STANDING})\W*$",
)
_DECISION = any_of(
    rf"{_CLAUSE}(?:we|i|the team)(?:'ve| have| has)? (?:decided|agreed|settled on|standardi[sz]ed on|chose|opted) ",
    rf"{_CLAUSE}we(?:'ve| have|'re| are)? (?:switch|mov|migrat)(?:ed|ing) (?:\S+ ){{0,6}}?(?:to|off|away from) ",
    rf"{_CLAUSE}we(?:'re| are|'ll| will)? (?:go(?:ing)?|went|stick(?:ing)?) with (?!option|your)",
    rf"{_CLAUSE}we (?:(?:only|now|no longer|{_DONT}) (?:use|support|target)|use) ",
    r"^(?:this|the|our) (?:project|repo|repository|codebase|team) (?:only )?(?:uses|doesn't use|does not use) ",
    r"^(?:let's|we'll|we will) (?:use|go with|stick with|switch to) (?!option|your).*\b(?:because|since|instead|for)\b",
    rf"^use {_NOT_ONE_THING}(?!an?\b|your\b|sub-?agents?\b)\S+(?: \S+)? (?:for|because) ",
)
_PASSING = any_of(
    r"\?|\b(?:for now|right now|this time|this once|for the moment|today|tonight|tomorrow|yet|temporarily|until i)\b",
    r"\b(?:for|in|on|during) this (?:one|task|pr|change|commit|session|run|case|step|test|function|file|answer|turn)\b",
    r"\b(?:maybe|perhaps|might|not sure|i wonder|what if|i guess|whether)\b|\bjust (?:tell|explain|show|plan|answer)\b",
    r"^(?:why|how|what|where|which|who|can|could|would|should|does|did|is|are|do (?:we|you|i))\b",
    r"^(?:fix|implement|add|write|create|make (?!sure)|build|refactor|update|change|explain|translate|find|check)\b"
    r".*\b(?:that|which|where|so|says?|saying)\b",
    r"\b(?:says?|said|reads|prints|shows|claims)\b[^,]{0,12}[:\"“']",
)
_POINTS_ELSEWHERE = any_of(
    r"^(?:it|they|that|these|those|this(?! (?:project|repo|codebase|team)))\b",
    r"^(?:[\w']+ ){1,3}(?:it|them|this|that|those|these|so)(?: one| way)?(?: again| instead| here)?(?:[,;]|\W*$)",
    r"\b(?:use|prefer|with|chose|do|like) (?:it|them|this|that|those|these|the (?:first|second|other|former|latter))\b",
    r"\b(?:above|below|the following|option \w)\b\W*$|:$",
)
_GIVES_A_REASON = re.compile(r"(?i)(?:because|otherwise|the reason|it's|it is|it \w+s|they|that way|that's because)\b")

_LONG = 2500
_INTRODUCES_A_PASTE = any_of(
    r"\b(?:here(?:'s| is| are)|below|following|this|these|pasted?|says?|said|wrote|got|from)\b"
    r"(?!.*\b(?:rules?|conventions?|preferences?|now on|remember|in mind)\b).*:\s*$",
    r"^\s*(?:#{1,4} \S|\"\"\"|'''|---+\s*$|<\w+[^>]*>\s*$|Traceback |\[Pasted)",
)
_MACHINE_MADE = re.compile(r"^(?:\t| {4})|^\W*(?:\d+:\d\d|\w*(?i:error|warn(?:ing)?|hint|fatal|info)\b\W)|^(?://|#|\$)")


def facts(lines: Sequence[Line]) -> Iterator[Fact]:
    # Beside typed prompts, what is relayed is a paste, a file or another agent's message.
    speaking = "user" if any(line.role == "user" for line in lines) else "relayed"
    for index, line in enumerate(lines):
        if line.role != speaking:
            continue
        if index and (chosen := _chosen(lines[index - 1], line)):
            yield chosen
            continue
        said = sentences.split(_typed(line.text))
        for sentence, following in zip(said, [*said[1:], ""], strict=False):
            if found := _statement(sentences.plain(sentence)):
                kind, title = found
                reason = following if _GIVES_A_REASON.match(following) and not _PASSING.search(following) else ""
                title, context = _completed(title, lines[max(index - 3, 0) : index])
                yield Fact(quote=sentence, kind=kind, title=title, body=reason[: sentences.LONGEST] or context)


_OFFERS_A_CHOICE = re.compile(r"(?i)(?=.*\bshould\b)(?!.*\b(?:i|next|proceed|first|now|this|it)\b)[^\n.?]{15,170}\?")
_NO_CHOICE = any_of(
    r"\?|\n|^\W*(?:yes|no|ok|sure|option \w|\d|both|the \w+ one)\W*$", r"\b(?:you|idea|know|whatever)\b"
)


def _chosen(question: Line, answer: Line) -> Fact | None:
    """The answer to the agent's question on how something should be."""
    if question.role != "agent" or answer.role != "user" or len(answer.text) > 100 or _NO_CHOICE.search(answer.text):
        return None
    asked = _OFFERS_A_CHOICE.fullmatch(question.text)
    return asked and Fact(quote=answer.text, kind="decision", title=sentences.title(f"{question.text} {answer.text}"))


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


def _statement(sentence: str) -> tuple[str, str] | None:
    """Its kind and title, if it is one."""
    if len(sentence) > sentences.LONGEST:
        return None
    text = sentences.after(_LEAD_IN, sentence)
    text = polite[1] if (polite := _ASKED_POLITELY.fullmatch(text)) else text
    announced = _ANNOUNCED.match(text)
    text = text[announced.end() :] if announced else text
    text = text.rstrip(".! ")
    if _PASSING.search(text) or _POINTS_ELSEWHERE.search(text) or not speech.terms(text.replace(MARK, "")):
        return None
    kind = "decision" if _DECISION.search(text) else None
    if _RULE.search(text):
        kind = "rule"
    elif announced and announced.lastgroup and len(text.split()) > 1 and MARK not in text:
        if announced[0].lower().endswith("to "):  # "Remember to push" is a task.
            return None
        kind = "learning" if announced.lastgroup == "fact" and not kind else kind or announced.lastgroup
    kind = kind or languages.kind(sentence)
    return (kind, sentences.title(text)) if kind else None


_BARE_INSTEAD = re.compile(r"(?i)^Use (.{1,60}?),? instead\b(?! of)")
_PROPOSED = re.compile(r"(?i)\b(?:use|using|install|installing|with) (?!the\b|an?\b|it\b|th\w+)(`[^`]+`|[\w.+-]*\w)")
_RIVALS = ({"npm", "pnpm", "yarn", "bun"}, {"pip", "uv", "poetry", "conda"}, {"python", "python3"}, {"grep", "rg"})


def _completed(title: str, before: Sequence[Line]) -> tuple[str, str]:
    """ "Use X instead" makes sense only beside what it answered. Returns a title and a body."""
    bare = _BARE_INSTEAD.match(title)
    answered = [line for line in before if line.role in ("agent", "ran")]
    if not bare or not answered:
        return title, ""
    rivals = next((group - {bare[1].strip("`")} for group in _RIVALS if bare[1].strip("`") in group), set[str]())
    named = [word for line in answered for word in re.findall(r"\w+", line.text) if word in rivals]
    last = (sentences.split(answered[-1].text) or [""])[-1]
    proposed = _PROPOSED.findall(last) if answered[-1].role == "agent" else []
    if other := named[-1:] or (proposed if len(proposed) == 1 else []):
        title = f"{bare[0]} of {other[0]}{title[bare.end() :]}"
    return title, f"In answer to: {excerpts.start(sentences.plain(last), 160)}"
