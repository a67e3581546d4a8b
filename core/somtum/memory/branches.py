"""Decide whether a fact that was learned on a branch is about that branch's code, or holds on every branch."""

import re

from somtum.model import Kind
from somtum.text import word_lists

_MACHINE = re.compile(
    r"\b(?:(?:this|the|my|our|local|dev\w*|user's) (?:machine|laptop|computer|host|box|workstation)|mac ?os|linux|wsl"
    r"|on windows|apple silicon|ubuntu|debian|sandbox|homebrew|brew|apt|sudo|zsh|bash|powershell|vpn|keychain|ssh"
    r"|(?:corporate|company|office|http) proxy|(?-i:PATH)|installed|docker (?:desktop|daemon)|colima|nvm|pyenv|asdf"
    r"|work ?trees?|(?:the|my|login|default) shell (?:here )?is|firewall|antivirus|gpu|rosetta|xcode|sdkman|rbenv|mise"
    r"|port \d+ is (?:already )?(?:taken|busy|in use|blocked))\b|(?<!\S)`?(?:~|/usr|/opt|/etc)/",
    re.IGNORECASE,
)
_TOOLS = word_lists.TOOL_NAMES | {"git", "gh", "node", "python", "sed", "curl", "grep", "jq", "aws", "gcloud", "java"}
_QUIRK = re.compile(
    r"\b(?:needs?|requires?|must|only|fails?|hangs?|crashes|ignores?|cannot|can't|doesn't|does not|won't|unless"
    r"|without|slow|times? out|broken|missing|is not|isn't|has no)\b",
    re.IGNORECASE,
)
_OF_THE_CODE = re.compile(
    r"\b(?:branch|now|new|no longer|switch\w*|migrat\w*|mov(?:ed|ing)|add(?:ed|s)|upgraded|renamed|replaced?)\b"
    r"|(?<![\w/~$.])[\w.-]+/[\w./-]*\.\w",
    re.IGNORECASE,
)


def holds_everywhere(kind: Kind, title: str, files: tuple[str, ...]) -> bool:
    """The user's rules do, and facts about the machine or a tool's quirks. In doubt it stays on its branch."""
    if kind == "rule":
        return True
    if kind == "decision" or files or _OF_THE_CODE.search(title):
        return False
    names_a_tool = not _TOOLS.isdisjoint(re.findall(r"\w+", title.lower()))
    return bool(_MACHINE.search(title) or (names_a_tool and _QUIRK.search(title)))
