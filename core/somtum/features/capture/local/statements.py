"""Whether one sentence states a rule, a preference, a decision or a correction. A task or a question does not."""

import re

from somtum.features.capture import speech
from somtum.features.capture.local import languages
from somtum.features.capture.speech import any_of
from somtum.text.redaction import MARK

_LEAD_IN = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|oh|ah|hey|hmm+|yes|yeah|yep|right|good|great|thanks|thank you|well|wait|sorry|nope|again"
    r"|actually|also|and|but|so|please|pls|btw|by the way|one more thing|on second thought|scratch that|i told you"
    r"|that's (?:wrong|not right)|to be clear|change of plans?|correction|just"
    r"|no(?=\s*[,.!:;—–-]| no\b| use\b| don))\b[\s,.!:;—–-]*+)*+"
)
_ASKED_POLITELY = re.compile(r"(?i)(?:can|could) you (?:please )?((?:always|never|stop \w+ing) [^?]+)\??")
_STANDING = (
    r"from now on|from here on(?: out)?|going forward|in (?:the )?future|next time|as a rule|by convention|in general"
)
_ANNOUNCED = re.compile(
    r"(?i)(?:(?P<fact>(?:remember|keep in mind|bear in mind|don't forget|for future reference|fyi|heads[ -]up)"
    r"(?: this| for (?:later|next time|the future))?(?: that\b|\s*[:,—-]|(?= (?:we|the|our|to|always|never)\b)))"
    rf"|(?P<rule>(?:{_STANDING})\b[,:]?|(?:(?:new|house|project|team|our|one|the) )?"
    r"(?:rule(?: of thumb)?|convention|policy)(?: here)?(?: is that| is:|:))"
    r"|(?P<decision>(?:final )?decision:)|(?P<aside>important:|note:|note that))\s*(?:please |to )?"
)
_CLAUSE = r"(?:^|[,:;—–] |- |\b(?:and|but|so|please|repo|repository|project|codebase|here) )"
_VERB = r"(?!mind\b|ever mind|been\b|the\b|an?\b|seen\b|had\b|got\b|heard\b|\w+(?:[^su]s|[^e]ed|[^r]ing)\b)[a-z]+\b"
_HABIT = (
    r"(?:use|add|commit|push|edit|modify|touch|mock|write|put|run|import|create|log|call|include|hard-?code|squash"
    r"|rebase|amend|force[ -]push|merge|install|store|leave|rely|catch|print|deploy|mention|introduce)"
)
_HERE = r"in this (?:repo|repository|project|codebase)"
_DONT = r"(?:don'?t|do not)"
_NOT_ONE_THING = r"(?!(?:the|this|that|these|those|it|them|my|any|anything|code|files?|changes|tools)\b)"
_RULE = any_of(
    rf"{_CLAUSE}(?:always|never|{_DONT} ever) {_VERB} \S",
    rf"{_CLAUSE}(?:always|never) {_HABIT}$",
    rf"(?<!that )(?<!which )\bwe (?:always|never) {_VERB}",
    rf"^we {_DONT} (?:mock|commit|push|squash|rebase|amend|force[ -]push|hard-?code|deploy) \S",
    r"\b(?:must|should|shall|(?:you|sure|remember) to|make sure (?:that )?you) (?:always|never) (?!have\b)",
    r"\bmust not\b|\bmustn't\b|\b(?:is|are) (?:forbidden|banned|off[ -]limits) ?(?:here|in\b|$)",
    r"^(?:all|every|any|each) (?!time\b|(?:of )?the\b).{3,60}"
    r"\b(?:must|should|ha(?:ve|s) to|needs? to|go(?:es)? (?:in|through)|lives? in)\b",
    r"^(?:every|any|each) new \w+ needs ",
    r"^(?!the\b|these\b|those\b)(?:[\w`-]+ ){0,2}[\w`-]+s "
    r"(?:must(?! be \w+ing\b| have been| be able)|(?:go|live|belong) in) ",
    rf"{_CLAUSE}i(?: (?:really|much|strongly|generally|usually|always))* (?:prefer|dislike|hate) (?!to know)",
    rf"{_CLAUSE}i (?:always|never) want\b|^i (?:don't|do not) like (?!how\b){_NOT_ONE_THING}",
    r"^(?:we )?prefer \S|^i(?:'d| would) (?:rather|prefer) (?!you\b).*\b(?:than|over)\b",
    rf"^no (?!errors?|changes?|results?|luck)[\w-]+(?: [\w-]+)? (?:in (?:commit|pr\b|code\b)|{_HERE})",
    r"^(?:our|the) (?:convention|rule|policy|style)(?: here| for .{2,40})? is\b",
    rf"{_CLAUSE}(?:{_DONT} use|stop using|avoid using|only use|only ever) \S",
    rf"{_CLAUSE}(?:{_DONT} {_HABIT}|stop (?:adding|writing|putting|creating)) {_NOT_ONE_THING}\S",
    rf"^(?:{_DONT} {_HABIT}|avoid) .*\b(?:because|directly|manually|by hand|unless|without asking|{_HERE})",
    rf"^(?:{_DONT} {_HABIT}|avoid) [^,]{{2,60}}, .*\b(?:generated|synced|vendored|deprecated|rid of)\b",
    rf"{_CLAUSE}i {_DONT} want .*(?:\bever$|{_HERE}|\bin (?:commit|pr)\b)",
    rf"{_CLAUSE}ask (?:me )?(?:first )?before \w+ing \S",
    r"^i (?:don't|didn't|do not) find .{3,80} (?:helpful|useful)\W*$",
    rf"^use .{{2,80}}\b(?:instead|rather than|not|never|{_HERE}|everywhere)\b",
    rf"^(?:whenever|every time) you\b.*, {_VERB}",
    r"^(?:run|use|add|write|update) .{2,80}\b(?:before|after|for|on) (?:every|each|any) \w",
    r"^run .{2,80}\bbefore (?:committing|pushing|merging)\b",
    rf"\w.*\b(?:{_STANDING})\W*$",
)
_DECISION = any_of(
    rf"{_CLAUSE}(?:we|the team)(?:'ve| have| has)? (?:decided|agreed|settled on|standardi[sz]ed on|chose|opted) ",
    rf"{_CLAUSE}i(?:'ve| have)? (?:decided (?:to (?:use|go with|keep|drop|switch)|on|against|that)|chose|settled on) ",
    rf"{_CLAUSE}we(?:'ve| have|'re| are)? (?:switch|mov|migrat)(?:ed|ing) (?:\S+ ){{0,6}}?(?:to|off) (?!the\b)",
    rf"{_CLAUSE}we(?:'re| are|'ll| will)? (?:go(?:ing)?|went|stick(?:ing)?) with (?!option|your)",
    rf"{_CLAUSE}we (?:(?:only|now|no longer|{_DONT}) (?:use|support|target)|use) ",
    r"^we (?:deploy|host|release|publish|pin|squash|vendor) \S+ \S",
    r"^we(?:'re| are|'ve| have)? (?:dropp(?:ed|ing)|deprecat(?:ed|ing)) .*\b(?:support|in favou?r of)\b",
    r"^(?:this|the|our) (?:project|repo|repository|codebase|team) (?:only )?(?:uses|doesn't use|does not use) ",
    r"^(?:let's|we'll|we will) (?:use|go with|stick with|switch to) (?!option|your).*\b(?:because|since|instead|for)\b",
    rf"^use {_NOT_ONE_THING}(?!an?\b|your\b|sub-?agents?\b)\S+(?: \S+)? (?:for|because) ",
)
_CONSTRAINS = re.compile(
    r"(?i)(?!.*\b(?:i|you|just)\b).*\b(?:must|ha(?:s|ve) to|requires?|can't|cannot|only (?:accepts|works))\b"
)
_HOW_IT_IS_HERE = any_of(
    rf"^{_HERE},? (?!i\b|you\b|there\b|find\b)(?:\S+ ){{1,4}}(?:are \w+ed (?:with|by|in|as)|go in|lives? in) ",
    r"\b(?:is|are) (?:\S+ ){1,3}everywhere, not \S",
    r"^(?:the|our) (?:\w+ )?(?:tests|build|ci|dev server) (?:needs?|requires?) (?!to\b|an?\b|some\b|more\b|\w+ing\b)"
    r".*\b(?:running|set|installed|first)\b",
)
PASSING = any_of(
    r"\?|\b(?:for now|right now|this time|this once|for the moment|today|tonight|tomorrow|yet|temporarily|until i)\b",
    r"\b(?:for|in|on|during) this (?:one|task|pr|change|commit|session|run|case|step|test|function|file|answer|turn)\b",
    r"\b(?:maybe|perhaps|might|not sure|i wonder|what if|i guess|whether)\b|\bjust (?:tell|explain|show|plan|answer)\b",
    r"^(?:why|how|what|where|which|who|can|could|would|should|does|did|is|are|do (?:we|you|i))\b",
    r"\b(?:says?|said|reads|prints|shows|claims)\b[^,]{0,12}[:\"“']|(?:error|exception|warning):",
)
_DESCRIBES_A_TASK = re.compile(
    rf"(?i)(?!.*(?:{_STANDING}))(?:fix|implement|add|write|create|make|build|refactor|update|change|explain|translate)"
    r" (?!sure).*\b(?:that|which|where|so|says?|saying)\b"
)
_POINTS_ELSEWHERE = any_of(
    r"^(?:it|they|that|these|those|this(?! (?:project|repo|codebase|team)))\b",
    r"^(?:[\w']+ ){1,3}(?:it|them|this|that|those|these|so)(?: one| way)?(?: again| instead| here)?(?:[,;]|\W*$)",
    r"\b(?:use|prefer|with|chose|do|like) (?:it|them|this|that|those|these|the (?:first|second|other|former|latter))\b",
    r"\b(?:above|below|the following|option \w)\b\W*$|:$",
)


_FOR_THE_TASK = re.compile(rf"(?i)(?:{_DONT} (?:use|add|include|write|create)|only use|avoid using) (?!.*{_HERE})")
_SETS_A_TASK = re.compile(
    r"(?i)(?:please )?(?:write|implement|create|generate|solve|reply|respond|answer|summari[sz]e) "
)


def limits_a_task(sentence: str, before: str) -> bool:
    """As in "Write a function that sorts. Don't use recursion"."""
    return bool(_SETS_A_TASK.match(before) and _FOR_THE_TASK.match(sentence))


def recognised(sentence: str) -> tuple[str, str] | None:
    """Its kind and title, if it is one."""
    if len(sentence) > speech.LONGEST:
        return None
    text = speech.after(_LEAD_IN, sentence)
    text = polite[1] if (polite := _ASKED_POLITELY.fullmatch(text)) else text
    announced = _ANNOUNCED.match(text)
    text = text[announced.end() :] if announced else text
    text = text.rstrip(".! ")
    if PASSING.search(text) or _POINTS_ELSEWHERE.search(text) or not speech.terms(text.replace(MARK, "")):
        return None
    if not announced and _DESCRIBES_A_TASK.match(text):
        return None
    kind = "decision" if _DECISION.search(text) else None
    if _RULE.search(text):
        kind = "rule"
    elif announced and announced.lastgroup == "aside":
        kind = kind or ("learning" if _CONSTRAINS.search(text) else None)
    elif announced and announced.lastgroup and len(text.split()) > 1 and MARK not in text:
        if announced[0].lower().endswith("to "):  # "Remember to push" is a task.
            return None
        kind = "learning" if announced.lastgroup == "fact" and not kind else kind or announced.lastgroup
    kind = kind or ("learning" if _HOW_IT_IS_HERE.search(text) else None) or languages.kind(sentence)
    return (kind, speech.title(text)) if kind else None
