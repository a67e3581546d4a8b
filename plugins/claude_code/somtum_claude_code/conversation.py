"""Turns a transcript's lines into turns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from somtum import Turn, TurnKind
from somtum.kit import jsonl
from somtum.kit.fields import blocks, mapping, string, text
from somtum.kit.transcripts import NO_TOOL, ToolCall
from somtum_claude_code import speakers, tools
from somtum_claude_code.lines import Line, value

_REJECTION = "The user doesn't want to proceed with this tool use."
_REASON = "the user said:\n"
_OWN_SUBAGENTS = ("acompact", "aprompt_suggestion")
_TYPED_COMMAND = ToolCall("Bash", action="run")


class _Part(NamedTuple):
    kind: TurnKind
    text: str
    use: ToolCall = NO_TOOL
    failed: bool = False


class Conversation:
    """Holds what a line leaves for later ones: calls that await their results, and queued prompts."""

    def __init__(self, owner: str, headless: bool, branch: str | None) -> None:
        self._owner, self.headless, self.branch = owner, headless, branch
        self._calls: dict[str, ToolCall] = {}
        self._queued: list[tuple[str, Line]] = []
        self._taken: list[tuple[str, Line]] = []

    @property
    def idle(self) -> bool:
        return not (self._calls or self._queued or self._taken)

    def read_by(self, line: Line) -> Iterator[Turn]:
        """The queued prompts that this answer has read, and that no line of their own showed."""
        if line.type == "assistant" and not line.inline_subagent(self._owner):
            taken, self._taken = self._taken, []
            for prompt, queued in taken:
                yield from self._turns(queued, self._spoken(queued, prompt, None))

    def turns(self, line: Line) -> Iterator[Turn]:
        if branch := string(line.git_branch):
            self.branch = None if branch == "HEAD" else branch
        if line.entrypoint or line.prompt_source:
            self.headless = speakers.scripted(line)
        if line.type == "queue-operation":
            self._queue(line)
        elif line.type == "attachment":
            yield from self._turns(line, self._attachment(line, mapping(value(line.attachment))))
        elif line.type in ("user", "assistant") and line.message:
            parts = self._user if line.type == "user" else self._assistant
            content = blocks(value(line.message.content))
            yield from self._turns(line, (part for block in content for part in parts(line, block)))

    def _turns(self, line: Line, parts: Iterator[_Part]) -> Iterator[Turn]:
        housekeeping, subagent = self._owner.startswith(_OWN_SUBAGENTS), line.inline_subagent(self._owner)
        for index, (kind, said, use, failed) in enumerate(parts):
            if said.strip() or use.tool:
                key = f"{string(line.uuid) or jsonl.identity(line.timestamp, kind, said)}:{index}"
                kind, said = "boilerplate" if housekeeping else kind, said if use.tool else said.strip()
                yield use.turn(key, line.at, kind, said, failed=failed, subagent=subagent, branch=self.branch)

    def _assistant(self, line: Line, block: dict[str, Any]) -> Iterator[_Part]:
        if block.get("type") == "tool_use":
            arguments = mapping(block.get("input"))
            use = self._calls[string(block.get("id"))] = tools.call(string(block.get("name")), arguments)
            yield _Part("call", use.command or msgspec.json.encode(arguments).decode(), use)
        else:
            yield _Part("boilerplate" if line.synthetic else "prose", string(block.get("text")))

    def _user(self, line: Line, block: dict[str, Any]) -> Iterator[_Part]:
        if block.get("type") == "tool_result":
            return self._result(line, block)
        return self._spoken(line, string(block.get("text")), line.origin)

    def _spoken(self, line: Line, said: str, origin: Any) -> Iterator[_Part]:
        for waiting in (self._taken, self._queued):
            if _pop(waiting, said):
                break
        for kind, part in speakers.split(said, speakers.author(line, origin, headless=self.headless)):
            if kind == "call":
                yield _Part(kind, part, msgspec.structs.replace(_TYPED_COMMAND, command=part))
            else:
                yield _Part(kind, part, _TYPED_COMMAND if kind == "result" and part else NO_TOOL)

    def _result(self, line: Line, block: dict[str, Any]) -> Iterator[_Part]:
        use = self._calls.pop(string(block.get("tool_use_id")), ToolCall("unknown"))
        said, failed = text(block.get("content")), block.get("is_error") is True
        person: TurnKind = "relayed" if self.headless else "prompt"
        details = mapping(value(line.tool_use_result)) if use.tool == "AskUserQuestion" else {}
        if answers := mapping(details.get("answers")):
            yield _Part("result", "", use)
            for question, answer in answers.items():
                notes = mapping(details, "annotations", question).get("notes")
                yield _Part("prose", question)
                yield _Part(person, text([text(answer), notes]))
        # An MCP server words its own errors, so it could pass its text off as the person's.
        elif failed and said.startswith(_REJECTION) and (line.tool_denial_kind or not use.tool.startswith("mcp__")):
            rejection, _, reason = said.partition(_REASON)
            yield _Part("result", rejection, use, failed)
            yield from (_Part(*part) for part in speakers.split(reason, person))
        else:
            output, reminders = speakers.without_reminders(said)
            yield _Part("result", output, use, failed)
            yield from (_Part(*part) for part in reminders)

    def _attachment(self, line: Line, attachment: dict[str, Any]) -> Iterator[_Part]:
        kind, content = attachment.get("type"), attachment.get("content")
        if kind == "queued_command":
            origin = attachment.get("origin")
            if attachment.get("isMeta") or attachment.get("commandMode") == "task-notification":
                origin = {"kind": "task-notification"}
            yield from self._spoken(line, text(attachment.get("prompt")), origin)
        elif kind == "hook_additional_context":
            yield _Part("added", text(content))
        elif kind == "hook_success":
            if attachment.get("hookEvent") in ("SessionStart", "UserPromptSubmit"):  # Only their stdout is sent.
                yield _Part("added", text(content))
        elif kind == "file":  # An @-mention, which the model receives as if it had read the file.
            use = tools.call("Read", {"file_path": attachment.get("filename")})
            yield _Part("result", string(mapping(content, "file").get("content")), use)
        else:
            rendered = [text(each.get("content")) for each in blocks(value(line.rendered))]
            yield _Part("boilerplate", text(rendered) or ("" if string(kind).startswith("hook_") else string(content)))

    def _queue(self, line: Line) -> None:
        """A prompt typed while the agent works is `enqueue`d, then `remove`d when it joins the running turn."""
        prompt = text(value(line.content))
        if prompt.startswith(("<task-notification>", '{"task_id":"')):
            return
        if line.operation == "enqueue" and prompt:
            self._queued.append((prompt, line))
        elif line.operation == "popAll":  # Taken back, to be edited.
            self._queued.clear()
        elif line.operation in ("remove", "dequeue") and self._queued:
            left = _pop(self._queued, prompt or self._queued[0][0])
            if left and line.operation == "remove":
                self._taken.append(left)


def _pop(waiting: list[tuple[str, Line]], prompt: str) -> tuple[str, Line] | None:
    return next((waiting.pop(index) for index, each in enumerate(waiting) if each[0].strip() == prompt.strip()), None)
