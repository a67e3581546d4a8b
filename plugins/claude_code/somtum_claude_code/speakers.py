"""Who wrote the text on a `user` line: the person, a script, a hook, or Claude Code itself."""

import re
from collections.abc import Iterator
from typing import Any

from somtum import TurnKind
from somtum.kit.fields import mapping, string
from somtum_claude_code.hooks import Hooks
from somtum_claude_code.lines import Line

_TAGS: dict[str, TurnKind] = {
    **dict.fromkeys(("system-reminder", "task-notification", "bash-notification", "tick"), "boilerplate"),
    **dict.fromkeys(("local-command-caveat", "local-command-stdout", "local-command-stderr"), "boilerplate"),
    **dict.fromkeys(("ide_opened_file", "ide_selection", "ide_diagnostics"), "boilerplate"),
    **dict.fromkeys(("user-prompt-submit-hook", "session-start-hook", "post-tool-use-hook"), "added"),
    **dict.fromkeys(("teammate-message", "cross-session-message", "channel", "pasted_content"), "relayed"),
    **dict.fromkeys(("bash-stdout", "bash-stderr"), "result"),
    "bash-input": "call",
    "user-memory-input": "prompt",
}
_ATTRIBUTES = r"(?: [^<>\n]{0,400})?"
# A tag that the person mentions in the middle of a line is part of their sentence.
_OPENING = re.compile(rf"(?:^|(?<=>))<({'|'.join(_TAGS)}){_ATTRIBUTES}>", re.MULTILINE)
_HOOK_TEXT = re.compile(r"\s*[\w:]{1,200} hook (?:additional context|success): ")
_COMMAND_NAME = re.compile(r"<command-name>([^<]{0,200})<")
_NOTICES = (
    "[SYSTEM NOTIFICATION",
    "[Request interrupted by user",
    "Caveat: The messages below",
    "This session is being continued from",
)
_MAX_REMINDERS = 20
_WITH_A_PERSON = ("claude-vscode", "claude-desktop")  # And their variants, such as `claude-desktop-3p`.


def scripted(line: Line) -> bool:
    """Whether a program, rather than a person, feeds this session its prompts."""
    entrypoint = string(line.entrypoint)
    if entrypoint.startswith("sdk") or entrypoint in ("mcp", "claude-code-github-action"):
        return True
    return line.prompt_source == "sdk" and not entrypoint.startswith(_WITH_A_PERSON)


def author(line: Line, origin: Any, *, headless: bool) -> TurnKind:
    """The kind of whatever text on this line is in no tag."""
    kind = mapping(origin).get("kind")
    if line.is_meta or line.is_compact_summary or kind == "task-notification" or line.prompt_source == "system":
        return "boilerplate"
    if line.is_sidechain or line.plan_content:  # An approved plan is sent as a prompt, but the agent wrote it.
        return "relayed"
    return "prompt" if kind == "human" or not (kind or headless) else "relayed"


def split(text: str, author: TurnKind) -> Iterator[tuple[TurnKind, str]]:
    """The text's parts in order, each with its kind."""
    if text.startswith(_NOTICES):
        yield "boilerplate", text
        return
    if text.startswith(("<command-name>", "<command-message>")) and (name := _COMMAND_NAME.search(text)):
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
        is_request = arguments and name[1] not in Hooks.command_names  # `/somtum` asks nothing of the agent.
        yield (author, f"{name[1]} {arguments}") if is_request else ("boilerplate", text)
        return
    start = 0
    unclosed: set[str] = set()
    for opening in _OPENING.finditer(text):
        tag = opening[1]
        if opening.start() < start or tag in unclosed:
            continue
        closing = re.compile(f"</{tag}{_ATTRIBUTES}>").search(text, opening.end())
        if not closing:
            unclosed.add(tag)
            continue
        yield author, text[start : opening.start()]
        yield _tagged(tag, text[opening.end() : closing.start()], author)
        start = closing.end()
    # A notification's closing advice follows its tag.
    yield "boilerplate" if text.startswith("<task-notification>") else author, text[start:]


def without_reminders(output: str) -> tuple[str, list[tuple[TurnKind, str]]]:
    """A tool's output, and the reminders that Claude Code appended to it."""
    reminders: list[tuple[TurnKind, str]] = []
    while len(reminders) < _MAX_REMINDERS and output.rstrip().endswith("</system-reminder>"):
        before, opening, inside = output.rstrip().removesuffix("</system-reminder>").rpartition("<system-reminder>")
        if not opening:
            break
        reminders.insert(0, _tagged("system-reminder", inside, "boilerplate"))
        output = before.rstrip()
    return output, reminders


def _tagged(tag: str, inside: str, author: TurnKind) -> tuple[TurnKind, str]:
    if tag == "system-reminder" and (lead := _HOOK_TEXT.match(inside)):
        return "added", inside[lead.end() :]
    return author if _TAGS[tag] == "prompt" else _TAGS[tag], inside
