"""Whether a prompt plainly asks to continue an earlier session."""

import re

from somtum import registry

_LONGEST = 600
_POLITE = (
    r"(?:(?:ok(?:ay)?|hi|hey|hello|so|now|right|alright|please|pls|just|lets|let's|let us"
    r"|(?:can|could|shall) (?:you|we)|i(?: want|'d like| would like| need)(?: you)? to) )*"
)
_VERB = "(?:continue|carry on|go on|keep going|keep working|resume|pick (?:it |this |things )?up|take over|finish)"
_WORK = "(?:session|conversation|chat|work|task)"
_OLD = "(?:last|previous|earlier|unfinished|half[- ]done|yesterday's)"
_EARLIER = rf"(?:(?:(?:the|my|our|your) )?{_OLD} (?:\w+ ){{0,2}}{_WORK})"
_STOPPED = "(?:(?:had |have )?left (?:it |things )?off|stopped|were|was|got to|ended)"
_DOING = "(?:(?:were|was) (?:doing|working on|in the middle of)|started|began|left unfinished)"
_ENDS = r"(?=$| (?:in|on|with|and|before|yesterday|earlier|last|please|when|now|this|today)\b)"
_WHOLE_PROMPT = (
    rf"{_VERB}(?: (?:up|working|(?:the|my|our) {_WORK}|(?:from )?where it {_STOPPED}))?(?: please)?"
    r"|请?(?:继续|繼續|接着)(?:吧|做|上次.{0,8}|之前.{0,8})?|(?:前回の)?(?:続けて|続きから|続きを).{0,8}"
    r"|계속(?:해\w*)?|이어서 ?\w*|ทำต่อ.{0,20}"
    r"|(?:продолж\w+|contin[uú](?:a|ar|e|emos|er|ez|ons)|(?:mach )?weiter(?:machen)?|reprends)"
    r"(?: (?:с того места|там где|(?:de |desde )?donde|de onde|wo|là où|da dove) .{0,40})?"
)
_ANY = re.compile(r"contin|carry|go on|keep|resum|pick|take|finish|where|what|weiter|repre|[^\0-\x7f]")


def asks_to_continue(prompt: str) -> bool:
    """The whole prompt is a bare "continue", or one of its clauses names the earlier work."""
    text = (prompt if len(prompt) <= _LONGEST else prompt[:_LONGEST].partition("\n")[0]).lower().replace("’", "'")
    if not _ANY.search(text):  # Most prompts end here, and do not pay for compiling the rest.
        return False
    clauses = [" ".join(each.split()) for each in re.split(r"[.!?,;:\n—。！]+| - |\bso\b", text) if each.strip()]
    if re.fullmatch(f"{_POLITE}(?:{_WHOLE_PROMPT})", " ".join(clauses)):
        return True
    names = {name.lower() for each in registry.harnesses().values() for name in (each.title, each.program) if name}
    agents = "|".join(map(re.escape, sorted(names)))
    # "It" may be a download. It is an agent if the prompt speaks of one.
    it = "|it" if re.search(rf"\b(?:{agents}|{_EARLIER})\b", text) else ""
    who = f"(?:i|we|you|{agents}{it}|the (?:other|last|previous) agent|{_EARLIER})(?:'d|'ve)?(?: just| last)?"
    what = (
        f"where {who} {_STOPPED}|(?:what|(?:the )?{_WORK}(?: that)?) {who} {_DOING}|{_EARLIER}"
        f"|(?:{agents})'s {_WORK}|from (?:{agents}|last time|yesterday|earlier|before)"
    )
    clause = (
        f"{_VERB}(?: (?:up|right|exactly|working|work|from|with|on|it|(?:the|my|our) {_WORK})){{0,3}} (?:{what}){_ENDS}"
        "|where (?:were we|was i)$|where (?:did|had) (?:we|i) (?:leave|left) off"
        f"|what (?:were we|was i) (?:doing|working on){_ENDS}"
    )
    return any(re.match(f"{_POLITE}(?:{clause})", each) for each in clauses)
