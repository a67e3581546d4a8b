"""Whether a prompt plainly asks to continue an earlier session."""

import re

from somtum import registry

_LONGEST = 600
_HINT = re.compile(
    r"cont|carry|go on|keep|resum|pick|take|finish|proceed|back|catch|wh[ae]|weiter|repre|sig|[^\0-\x7f]"
)

_FILLER = (
    r"(?:ok(?:ay)?|hi|hey|hello|good (?:morning|afternoon|evening)|sorry|so|now|then|and|right|alright|yes|please"
    r"|pls|plz|thanks|thank you|just|go ahead|let'?s|let us|(?:can|could|would|shall) (?:you|we)"
    r"|i(?: want|'d like| would like| need)(?: you)? to|bitte|por favor|per favore|s'il (?:te|vous) plaît|давай(?:те)?"
    r"|пожалуйста)"
)
_VERB = (
    "(?:contin?u?e|carry on|go on|keep going|keep working|resume|proceed|pick (?:it |this |things )?up|take over"
    "|finish|(?:get |go )?back to)"
)
_WORK = "(?:session|conversation|chat|work|task|job|plan|hand-?off)"
_OLD = "(?:last|previous|prior|earlier|unfinished|interrupted|half[- ]done|yesterday's)"
_EARLIER = rf"(?:(?:(?:the|my|our|your) )?{_OLD} (?:\w+ ){{0,2}}{_WORK})"
_STOPPED = "(?:(?:had |have )?left(?: it| things)?(?: off?)?|stopped|were|was|got to|ended)"
_DOING = "(?:(?:were|was) (?:doing|working on|in the middle of)|started|began|left unfinished)"
_BARE = (
    rf"{_VERB}(?: (?:up|on|with|from|working|implementing))*"
    rf"(?: (?:it|this|that|here|there|as before|where it {_STOPPED}|(?:(?:the|my|our|your) )?{_WORK}))?(?: and .*)?"
    "|catch me up|where are we"
    r"|请?(?:从.{1,10})?(?:继续|繼續|接着)(?:吧|做|干|工作|(?:上次|之前|刚才|昨天).{0,8})?"
    "|(?:前回の)?(?:続けて|続きから|続きを)(?:ください|下さい|お願い.{0,3}|やって|始めて|再開して)?"
    r"|(?:계속|이어서) ?(?:진행|작업)?(?:하자|해 ?(?:줘|주세요)?)?|ทำต่อ(?:เลย|จากเดิม|จากที่ค้างไว้)?(?:ครับ|ค่ะ)?"
    "|(?:продолж(?:ай|и|айте|ите|им|аем|ить)|(?:on )?contin[uú](?:a|ar|e|emos|er|ez|ons)|sigue|sigamos"
    "|reprends|reprenons|(?:mach )?weiter(?:machen)?)"
    "(?: (?:работу|с того места|там где|(?:de |desde )?donde|de onde|wo|là où|da dove).{0,40})?"
)
"""It names no work, so it counts only where nothing else could be meant."""
_INTERRUPTION = (
    r"\b(?:limits?|quota|out of (?:tokens|context|credits?|usage)|clear(?:ed)?|crashed|disconnected|interrupted|cut off"
    r"|restarted|new (?:session|chat)|i'?m back|(?:was|were) working)\b|^(?:где|wo|là où) "
)
_CONDITION = r"(?:if|when|whenever|unless|once|while|for each|for every|on error|otherwise|else)\b"
_DESCRIBES_A_PROGRAM = rf"{_CONDITION}|(?:add|make|show|write|create|implement|print|display)\b|.*\b(?:should|must)\b"


def asks_to_continue(prompt: str) -> bool:
    """One of its clauses names the earlier work, or it is a bare "continue", perhaps after the reason for the break."""
    text = (prompt if len(prompt) <= _LONGEST else prompt[:_LONGEST].partition("\n")[0]).lower().replace("’", "'")
    if not _HINT.search(text):  # Most prompts end here, and do not pay for compiling the rest.
        return False
    names = {name.lower() for each in registry.harnesses().values() for name in (each.title, each.program) if name}
    agents = "|".join(map(re.escape, sorted(names)))
    named, only_reasons = _naming_earlier_work(text, agents), True
    for sentence in re.split(r"[.!?]+(?!\w)|[\n。！？]", text):
        clauses = _clauses(sentence)
        for clause in clauses:
            if re.match(named, clause):
                return True
            if only_reasons and re.fullmatch(_BARE, clause) and not any(re.match(_CONDITION, c) for c in clauses):
                return True
            if re.match(_DESCRIBES_A_PROGRAM, clause):  # "When it expires, resume the previous session."
                only_reasons = False
                break
            only_reasons &= bool(re.search(rf"{_INTERRUPTION}|\b(?:{agents})\b", clause))
    return False


def _clauses(sentence: str) -> list[str]:
    """Without greetings and politeness, and without quotation marks or emoji at their ends."""
    found = (" ".join(each.split()) for each in re.split(r"[,;:—，、]| - |\bso\b", sentence))
    bare = (re.sub(r"^\W+|[^\w\u0e00-\u0e7f]+$", "", each) for each in found)
    return [clause for each in bare if (clause := re.sub(rf"^(?:{_FILLER}(?: |$))+|(?: {_FILLER})+$", "", each))]


def _naming_earlier_work(text: str, agents: str) -> str:
    """The pattern of such a clause."""
    it = "|it" if re.search(rf"\b(?:{agents}|{_EARLIER})\b", text) else ""  # Otherwise "it" may be a download.
    who = f"(?:i|we|you|{agents}{it}|the (?:other|last|previous) agent|{_EARLIER})(?:'d|'ve)?(?: just| last)?"
    ends = rf"(?=$| (?:and|yesterday|earlier|last|today|this|(?:in|with|from) (?:{agents}))\b)"
    topic = r"(?:(?:the|my|our) (?:[\w-]+ ){1,3}?)?"
    return (
        rf"{_VERB}(?: (?:up|right|exactly|working|work|from|with|on|it)){{0,3}} {topic}(?:"
        rf"(?:from )?where {who} {_STOPPED}(?=$| (?:in|on|with|before|when)\b|{ends})"
        rf"|(?:(?:what |that )?{who} {_DOING}|(?:from )?{_EARLIER}|(?:{agents})'s {_WORK}"
        rf"|from (?:{agents}|last time|yesterday|earlier|before)){ends})"
        "|where (?:were we|was i)$|where (?:did|had) (?:we|i) (?:(?:leave|left) off|stop$)"
        f"|what (?:were we|was i) (?:doing|working(?: on)?){ends}"
        f"|what did (?:we|i) do (?:last time|(?:in )?{_EARLIER})$"
    )
