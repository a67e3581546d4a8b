"""Which prompts may be cached: questions that mean the same in any session. In any doubt, none."""

import re
from pathlib import Path

from somtum.kit.jsonl import identity

MAX_CHARS = 1000

_ACTIONS = (
    "add|apply|build|bump|change|check|clean|commit|continue|convert|create|debug|delete|deploy|do|edit|execute|"
    "finish|fix|format|generate|go|implement|install|lint|make|merge|move|open|proceed|pull|push|rebase|redo|refactor|"
    "release|remember|remove|rename|replace|restart|retry|revert|review|rewrite|run|save|set|ship|start|stop|test|"
    "try|undo|update|upgrade|verify|write"
)
# The patterns are compiled on first use, and most prompts are turned away by the first.
_ASKS = (
    r"(?:please |(?:can|could) you (?:please )?)?(?:explain|describe|summari[sz]e|tell me|walk me through) "
    r"|(?:what|where|which|why|how|who|when)\b(?! about| if| else| not| come| so)"
)
_ASKS_YES_OR_NO = r"(?:is|are|does|do (?:we|i)|in) "
_REQUESTS = (
    rf"(?:^|[.?!,;:\n] *|\b(?:and|then|please|also) )(?:{_ACTIONS})(?! (?:we|i)\b)(?: |\?|$)"
    r"|^(?:[/!#@]|(?:can|could|would|will|should|shall|did|have|and|but|so|or|ok|okay|yes|no|(?:what|how) about)\b)"
)
_DEPENDS_ON_THE_MOMENT = (
    r"\b(?:above|again|ago|already|also|another|anymore|before|earlier|else|former|instead|just|last|latter|left|"
    r"next|now|other|previous(?:ly)?|remaining|rest|same|still|too|yet|current(?:ly)?|latest|new(?:est)?|recent(?:ly)?|"
    r"today|tomorrow|yesterday|time is|changed|changes|diff|branch|commits?|status|broke|broken|wrong|"
    r"fail(?:s|ed|ing)?|pass(?:ed|ing)?|running|working|happened|done|did|was|were|should|your?|my|selected|"
    r"selection|highlighted|attached|pasted|image|screenshot|these|those|here|ones?|mean by|"
    r"(?:first|second|third) (?:option|point|step))\b"
    r"|\bthis\b(?! (?:project|repo|repository|codebase|package)\b)"
)
_POINTS_BACK = (
    r"\b(?:it|its|that|they|them|their|the (?:bug|class|code|error|file|fix|function|issue|line|method|output|plan|"
    r"problem|result|script|test|variable|warning)s?\b(?! (?:in|of|for|that|which)\b| \S*[._/`]\w))\b"
)
_NAME = r"(?a)\w\.[A-Za-z]{1,5}\b|\w[_/]\w|`[^`]+`|\w\(\)|[a-z][A-Z]"
_DOUBT = (
    r"\b(?:no|nope|not|wrong|incorrect|mistake|mistaken|actually|but|wait|sure|really|missed|forgot|meant|again)\b|n't"
)


def key(prompt: str, directory: str, branch: str | None) -> str:
    """The same words may mean other files in another folder, work tree or branch."""
    return identity(prompt.strip(), Path(directory).resolve(), branch)


def is_self_contained(prompt: str) -> bool:
    """English is judged by its words. A question in any other language must name a file or an identifier."""
    if len(prompt := prompt.strip()) > MAX_CHARS:
        return False
    text, name = prompt.lower(), re.search(_NAME, prompt)
    marked = text.endswith(("?", "？", "؟"))
    asks = re.match(_ASKS, text) or (marked and re.match(_ASKS_YES_OR_NO, text))
    if not ((asks and len(text.split()) >= (2 if name else 4)) or (marked and name and len(text) > len(name[0]) + 8)):
        return False
    # A word inside a name, as in `last_seen` or test.py, says nothing about the question.
    words = re.sub(r"`[^`]*`|[\w-]++(?:[./][\w-]++)+", "a_name", text)
    rest = words[asks.end() :] if asks and words.startswith(("can", "could", "do")) else words
    if re.search(_REQUESTS, rest) or re.search(_DEPENDS_ON_THE_MOMENT, rest):
        return False
    pointer = re.search(_POINTS_BACK, text)  # After a name, "it" is taken to mean that.
    return not pointer or bool(name and name.start() < pointer.start())


def names_its_subject(prompt: str) -> bool:
    return bool(re.search(_NAME, prompt))


def casts_doubt(reply: str) -> bool:
    """Whether the user may be saying that the answer before was wrong."""
    return bool(re.search(_DOUBT, reply[:200].lower().replace("’", "'")))
