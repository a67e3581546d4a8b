"""Whether an English sentence states a rule, a preference, a decision or something to remember."""

import re

from somtum.features.capture.sentences import any_of

_LEAD_IN = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|oh|ah|hey|hmm+|yes|yeah|yep|right|good|great|thanks|thank you|well|wait|sorry|nope|again"
    r"|actually|also|and|but|so|please|pls|btw|by the way|one more thing|on second thought|scratch that|i told you"
    r"|that's (?:wrong|not right)|to be clear|change of plans?|correction|just|important(?=:)|note(?=:)"
    r"|no(?=\s*[,.!:;—–-]| no\b| use\b| don))\b[\s,.!:;—–-]*+)*+"
)
_ASKED_POLITELY = re.compile(r"(?i)(?:can|could|would) you (?:please )?((?:always|never|stop \w+ing) [^?]+)\??")
_FROM_NOW_ON = (
    r"from (?:now|here|today) on(?: out|wards?)?|(?:going|moving) forward|henceforth|in (?:the )?future"
    r"|as a (?:general )?rule|by convention|at all times"
)

_CLAUSE = r"(?:^|[,:;—–] |- |\b(?:and|but|so|please|repo|repository|project|codebase|here) )"
_HERE = r"(?:in|for|across) (?:this|our|the whole) (?:repo|repository|project|codebase|code base|team|service)"
_DONT = r"(?:don'?t|do not)"
_ORDER = (
    r"(?!(?:mind|been|has|the|an?|on|in|at|seen|had|got|heard|see|end|seem|reach|receive|hit|said|ran|saw|did|made|was)\b"
    r"|(?:get|have) (?:\w+ ){0,2}(?:errors?|same|timeouts?|stuck|this|that|there|to|problems?|issues?|\d+)\b"
    r"|\w+(?:[^sua]s|[^eb]ed|[^r]ing)\b)[a-z][a-z-]+\b"
)
"""A verb that gives an order. After "always" or "never", other forms report a fault."""
_HABIT = (
    r"(?:use|add|commit|push|edit|modify|touch|mock|write|put|run|import|create|log|call|include|hard-?code|squash"
    r"|rebase|amend|force[ -]push|merge|install|store|leave|rely|catch|print|deploy|mention|introduce)"
)
_WORK = r"(?:commits?|prs?|pull requests?|branch(?:es)?|tests|functions|comments|migrations|code|docs|names)"
"""Things that every task makes, so that a demand on them outlasts the task."""
_A_KIND = (
    r"(?!(?:the|this|that|these|those|it|them|my|your|an?|any|anything|code|files?|changes|option|when|how|not)\b|\d)"
)
"""What follows names a kind of thing or a tool, and not one thing in the task at hand."""

_ANNOUNCED = re.compile(
    r"(?i)(?:(?P<learning>(?:remember|(?:keep|bear) in mind|don't forget|note(?= for)|for future reference)"
    r"(?: this| for (?:later|next time|the future))?"
    r"(?: that\b|\s*[:,—-]| to(?= always| never)"
    r"|(?= (?:we|i|our|my|always|never|the (?:\w+ ){1,3}(?:is|are|has|needs))\b)))"
    rf"|(?P<rule>(?:{_FROM_NOW_ON})\b[,:]?+(?! i will| i'll| let's (?!{_HABIT}))"
    rf"|(?:in general|by default|next time),?(?= (?:please )?(?:{_HABIT}|{_DONT}|prefer|avoid|ask|keep) )"
    r"|(?:we have an? )?(?:\w+ )?(?:rule(?: of thumb)?|convention|policy)(?: here)?(?: is)?:)"
    r"|(?P<decision>(?:final )?decision:))\s*(?:please )?"
)
_RULE = any_of(
    # Always and never.
    rf"{_CLAUSE}(?:always|never(?:,? ever)?|only ever|{_DONT} ever|under no circumstances) (?:{_ORDER} \S|{_HABIT}$)",
    rf"^(?:for|in|when|on|before|after) (?:(?!\b(?:it|i|they)\b)[^,]){{3,50}} (?:always|never) {_HABIT} \S",
    rf"(?<!that )(?<!which )\bwe (?:always|never) {_ORDER}",
    r"\b(?:must|should|shall) (?:always|never) (?!have (?:been|\w+ed)\b|happen)|\b(?:is|are) (?:always|never) to be ",
    rf"\b(?:let's|(?:you|sure|remember|need|have|policy|rule) to|(?:that|sure|prefer|rather) you) "
    rf"(?:always|never) {_ORDER}",
    r"^(?!the\b)(?:\S+ ){1,3}(?:(?:is|are) always (?:stored|written|kept|named|given)|always (?:go|live|belong)s?) ",
    rf"(?:, (?:always|ever)|\b(?:{_FROM_NOW_ON}))$",
    # Duties and bans.
    r"\bmust not\b|\bmustn't\b|\b(?:is|are) (?:forbidden|banned|off[ -]limits) ?(?:here|in\b|$)",
    r"^you(?: are|'re) (?:not|never) allowed to |\bmake it a (?:habit|rule) to ",
    r"^(?:all|every|any|each) (?!time\b|(?:of )?the\b).{3,60}\b(?:must|ha(?:ve|s) to|go(?:es)? (?:in|through))\b",
    r"^(?:all|every|any|each) new .{3,60}\b(?:should|needs?)\b|^i want (?:all|every) new ",
    rf"^(?:(?:all|every|each) )?(?!the\b|th\w+se\b|this\b)(?:\w+ )?{_WORK}(?: \w+)? (?:should|must)(?:n't| not)? "
    r"(?!pass|fail|work|have been|be (?:\w+ing|fine|green|fixed|done)\b)",
    r"^(?!the\b|these\b|those\b)(?:[\w`-]+ ){0,2}[\w`-]+s "
    r"(?:must(?! be \w+ing\b| have been| be able)|(?:go|live|belong) in) ",
    rf"{_CLAUSE}we {_DONT} (?:allow|mock|commit|push|squash|rebase|amend|force[ -]push|hard-?code|deploy) \S",
    rf"{_CLAUSE}(?:{_DONT} (?!create|include|run|leave){_HABIT}|(?:stop|avoid) (?:us|add|writ|putt)ing|only use) "
    rf"{_A_KIND}(?!.*\b(?:in|for) (?:that|those)\b)\S",
    rf"^{_DONT} (?:mock|hard-?code|force[ -]push) \S|^{_DONT} (?:edit|modify|touch) .*\b(?:generated|vendored)\b",
    rf"^(?:{_DONT} {_HABIT}|avoid) .*\b(?:because|directly|manually|by hand|unless|without asking)",
    r"^only use .{2,60} for \w",
    rf"{_CLAUSE}ask (?:me )?(?:first )?before \w+ing \S",
    r"^no (?!errors?|changes?|results?|luck)[\w-]+(?: [\w-]+)? in (?:commit|pr\b|code\b)",
    # What is said of the whole project.
    rf"^(?:use|avoid|no|{_DONT}) .*\b(?:{_HERE}|everywhere)\b",
    rf"^{_HERE},? (?:use|we|{_DONT}|(?:\S+ ){{1,3}}(?:go|live|belong|must|should|are \w+ed (?:with|by|in|as))) ",
    r"^(?:our|the) (?:\w+ )?(?:convention|rule|policy)(?: here| for .{2,40})? is\b",
    # What is to be done each time.
    rf"^(?:(?:whenever|(?:every|each) time) you|when \w+ing an?|(?:before|after) (?:every|each|any))\b[^,]*, "
    rf"(?!i\b|it\b|we\b){_ORDER}",
    r"^(?:run|use|update|write|make sure|you must) .{2,80}\b"
    r"(?:(?:before|after) (?:every|each|any) \w|before (?:committ|push|merg)ing\b)",
    # Preferences.
    rf"{_CLAUSE}(?:i|we)(?: (?:really|much|strongly|generally|usually|always))* (?:prefer|dislike|hate) {_A_KIND}",
    rf"{_CLAUSE}i (?:always|never) want\b|^(?:(?:our|the) team )?prefers? {_A_KIND}|^my preference is ",
    r"^i(?:(?:'d| would) rather | like \S+ (?:better|more) ).*\bthan\b",
    rf"^use {_A_KIND}\S+(?: \S+)?,? (?:instead of|rather than|not|never) {_A_KIND}(?!.*\b(?:for|in|on) the\b)\S",
)
_DECISION = any_of(
    rf"{_CLAUSE}(?:we|the team)(?:'ve| have| has)? (?:(?:decided|agreed) (?:to|on|that|against)|settled on"
    r"|standardi[sz]ed on|chose|opted) ",
    rf"{_CLAUSE}i(?:'ve| have)? (?:decided (?:to (?:use|go with|keep|drop|switch)|on|against|that)|settled on) ",
    rf"{_CLAUSE}we(?:'ve| have|'re| are)? (?:switch|migrat|mov(?=\w+ (?:from|to|off)))(?:ed|ing) "
    rf"(?:\S+ ){{0,6}}?(?:to|off) {_A_KIND}",
    r"^we (?:deploy|host|release|pin|squash|store|name|write|keep)(?: all \S|(?: \w+){0,2} (?:with|in|on|as|to) \S)",
    r"^we(?:'re| are) using .{2,40}, not \S|^let's standardi[sz]e on ",
    rf"{_CLAUSE}we(?:'re| are|'ll| will)? (?:go(?:ing)?|went|stick(?:ing)?) with {_A_KIND}",
    rf"{_CLAUSE}we (?:(?:only|now|no longer|{_DONT}) (?:use|support|target) |use {_A_KIND})",
    r"^(?:this|the|our) (?:project|repo|repository|codebase|team) (?:only )?(?:uses|doesn't use|does not use) ",
    rf"^(?:let's|we'll|we will) (?:use|go with|stick with|switch to) {_A_KIND}.*\b(?:because|since)\b",
    rf"^use {_A_KIND}(?!sub-?agents?\b)\S+ (?:for|because) ",
)

_PASSING = any_of(
    r"\?|\b(?:for now|right now|this time|this once|for the moment|today(?! on)|tonight|tomorrow|temporarily)\b",
    r"\bthis (?:task|pr|change|commit|session|run|case|step|answer|turn|fix|ticket)\b",
    r"\b(?:maybe|perhaps|not sure|i wonder|what if|i guess|why (?:is|are|does|do)|just (?:tell|explain|show|plan))\b",
    r"^(?!always|never).*\b(?:yet|until|whether|might|this (?:one|test|function|file))\b",
    r"^(?!always|never|we\b).*, (?:just (?:fix|make|change|do|run|answer) |(?:please )?fix (?:it|that|this)\b)",
    r"^(?:why|how|what|where|which|who|can|could|would|should|does|did|is|are|do (?:we|you|i))\b",
    r"\b(?:says?|said|reads|prints|shows|claims|wrote)\b[^,]{0,12}(?:[:\"“']|\b(?:always|never)\b)",
    r"(?:error|exception|warning):",
)
_DESCRIBES_A_TASK = any_of(
    rf"(?!.*(?:{_FROM_NOW_ON}))(?:fix|implement|add|write|create|make|build|refactor|update|change|explain|translate"
    r"|check|verify|ensure) (?!sure|it a ).*\b(?:that|which|where|so|says?|saying)\b"
)
_POINTS_ELSEWHERE = any_of(
    r"^(?:it(?!(?:'s| is)(?: \w+){1,2} (?:that|to) )|they|that|these|those|this(?! (?:project|repo|codebase|team)))\b",
    r"^(?:[\w']+ ){1,3}(?:it|them|this|that|those|these|so)(?: one| way)?(?: again| instead| here)?(?:[,;]|\W*$)",
    r"\b(?:use|prefer|with|chose|do|like) (?:it|them|this|that(?! you)|those|these|the (?:first|second|other))\b",
    r"\b(?:above|below|the following|option \w)\b\W*$|:$",
)
_FOR_THE_TASK = re.compile(rf"(?i)(?:{_DONT} (?:use|add|include|write|create)|only use|avoid using) (?!.*{_HERE})")
_SETS_A_TASK = re.compile(
    r"(?i)(?:please )?(?:write|implement|create|generate|solve|reply|respond|answer|summari[sz]e) "
)


def limits_a_task(sentence: str, before: str) -> bool:
    """As in "Write a function that sorts. Don't use recursion"."""
    return bool(_SETS_A_TASK.match(before) and _FOR_THE_TASK.match(sentence))


def without_lead_in(sentence: str) -> str:
    """Without "oh, and", or the "can you" before a rule."""
    text = _LEAD_IN.sub("", sentence, count=1)
    return polite[1] if (polite := _ASKED_POLITELY.fullmatch(text)) else text


def is_passing(sentence: str) -> bool:
    return bool(_PASSING.search(without_lead_in(sentence)))


def statement(sentence: str) -> tuple[str, str] | None:
    """Its kind, and the part of it that stands alone."""
    text = without_lead_in(sentence).rstrip(".! ")
    announced = _ANNOUNCED.match(text)
    text = text[announced.end() :] if announced else text
    if " " not in text or _POINTS_ELSEWHERE.search(text) or (not announced and _DESCRIBES_A_TASK.match(text)):
        return None
    kind = "rule" if _RULE.search(text) else "decision" if _DECISION.search(text) else announced and announced.lastgroup
    return (kind, text) if kind else None
