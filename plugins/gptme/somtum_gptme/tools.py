"""gptme's tools: what a call does, and the three ways in which a model writes one into its answer."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from somtum import Action
from somtum.kit.transcripts import ToolCall

_ACTIONS: dict[str, Action] = {
    "read": "read",
    **dict.fromkeys(("save", "append", "patch", "patch_many", "morph", "hashline_edit"), "edit"),
    **dict.fromkeys(("shell", "ipython", "py", "tmux", "gh"), "run"),
    **dict.fromkeys(("todo", "complete", "progress", "vent"), "plan"),
    **dict.fromkeys(("somtum", "memory", "recall", "mcp", "choice", "form", "elicit", "clarify"), "other"),
}
FAILED_END = re.compile(r"^Return code: -?\d+\s*\Z|^Exception during execution", re.MULTILINE)
_THINKING = re.compile(r"\A\s*<(think|thinking)(?: redacted)?>.*?</\1>", re.DOTALL)
_START = re.compile(
    r"^(?P<fence>`{3,})(?P<tag>[^`\n]*)$|^@(?P<name>[\w.:-]{1,100})\((?P<id>[\w.:-]{1,200})\):\s{0,9}(?={)"
    r"|<(?P<wrapper>tool-use|function_calls)>",
    re.MULTILINE,
)
_FENCE = re.compile(r"^(`{3,})([^`\n]*)$", re.MULTILINE)
_ELEMENT = re.compile(r"<([\w.-]+)((?:\s+[\w-]+=(?:\"[^\"<]*\"|'[^'<]*'))*)\s*(/?)>")
_ATTRIBUTE = re.compile(r"\s[\w-]+=([\"'])(.*?)\1", re.DOTALL)
_JSON = json.JSONDecoder(strict=False)


def use(tool: str, *, args: str = "", content: str = "", named: Mapping[str, Any] = {}, id: str = "") -> ToolCall:
    """A Markdown or XML call has `args` and `content`; a native one has `named` arguments."""
    action = _ACTIONS.get(tool, "other")
    if action == "run":
        command = str(named.get("command") or named.get("code") or f"{args} {content}").strip().removeprefix("$ ")
        call = ToolCall.shell(tool, command) if tool == "shell" else ToolCall(tool, command, "run", command)
        return replace(call, id=id)
    paths: list[str] = []
    if action in ("read", "edit"):
        # Markdown calls that save or patch are handed on with the tool's name before the path.
        path = str(named.get("path") or args.removeprefix(f"{tool} "))
        paths = path.split() if tool == "patch_many" else [path] if path or tool != "read" else content.splitlines()
    paths = [path.strip() for path in paths if path.strip() and not path.startswith("#")]
    text = json.dumps(named, ensure_ascii=False) if named else f"{args}\n{content}".strip()
    whole = action == "read" and not {"start_line", "end_line"} & named.keys()
    return ToolCall(tool=tool, action=action, text=text, paths=tuple(paths), whole=whole, id=id)


def without_reasoning(answer: str) -> str:
    return _THINKING.sub("", answer)


def split(answer: str, loaded: Collection[str] = ()) -> tuple[str, list[ToolCall]]:
    """An answer's prose, without its reasoning, and its calls. `loaded` names tools beyond gptme's own."""
    answer = without_reasoning(answer)
    prose: list[str] = []
    uses: list[ToolCall] = []
    kept = position = 0
    while start := _START.search(answer, position):
        if start["fence"]:
            body, position = _fenced(answer, start)
            tool, _, args = start["tag"].strip().partition(" ")
            found = [use(tool, args=args, content=body)] if tool in _ACTIONS or tool in loaded else []
        elif start["name"]:
            try:
                named, position = _JSON.raw_decode(answer, start.end())
            except (ValueError, RecursionError):
                break  # gptme, too, gives up on the calls after a broken one.
            found = [use(start["name"], named=named, id=start["id"])]
        else:
            body, position = _until(f"</{start['wrapper']}>", answer, start.end())
            found = list(_elements(body))
        if found:
            prose.append(answer[kept : start.start()])
            uses += found
            kept = position
    return "\n".join(part.strip() for part in [*prose, answer[kept:]] if part.strip()), uses


def _fenced(answer: str, opening: re.Match[str]) -> tuple[str, int]:
    """A block's text and its end. A file that is being saved may hold blocks of its own."""
    depth = 1
    for fence in _FENCE.finditer(answer, opening.end()):
        if fence[1] == opening["fence"]:
            depth += 1 if fence[2].strip() else -1
        if not depth:
            return answer[opening.end() + 1 : fence.start()].removesuffix("\n"), fence.end()
    return answer[opening.end() + 1 :], len(answer)


def _elements(body: str) -> Iterator[ToolCall]:
    """Models leave `<` and `&` unescaped in code, so this is not XML that a parser would take."""
    from html import unescape

    position = 0
    while element := _ELEMENT.search(body, position):
        values = [unescape(value) for _, value in _ATTRIBUTE.findall(element[2])]
        content, position = ("", element.end()) if element[3] else _until(f"</{element[1]}>", body, element.end())
        tool = values.pop(0) if element[1] == "invoke" and values else element[1]
        yield use(tool, args=" ".join(values), content=unescape(content).strip())


def _until(closing: str, text: str, start: int) -> tuple[str, int]:
    end = text.find(closing, start)
    return (text[start:], len(text)) if end < 0 else (text[start:end], end + len(closing))
