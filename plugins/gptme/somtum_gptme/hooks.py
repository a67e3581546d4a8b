"""Payloads from the plugin inside gptme as events. They have the kit's usual shape where that fits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from somtum import Event, PreRead, PromptSubmit, Reply, SomtumError
from somtum.kit.fields import mapping, string
from somtum.kit.hooks import Common, JsonHooks, Payload
from somtum.kit.transcripts import ToolCall
from somtum_gptme import folders, prompts

PING = "Ping"


class Hooks(JsonHooks):
    events = {**JsonHooks.events, "FilesInlined": "files_inlined"}
    unused = (PING,)
    # `tool_cwd` is where the shell is, after any `cd`.
    fields = {**JsonHooks.fields, "tool_directory": ("tool_cwd", "cwd")}
    compacted_sources = ("compact", "clear")

    def field(self, payload: Payload, name: str) -> str:
        if not all(isinstance(payload.get(key) or "", str) for key in self.fields[name]):
            raise SomtumError(f"the payload's {name} is not text")
        return super().field(payload, name)

    def common(self, payload: Payload) -> Common:
        common = super().common(payload)
        if parent := common["transcript"] and folders.parent_of(Path(common["transcript"]).parent):
            common |= {"session": parent, "subagent": common["session"]}
        lesson_dirs = tuple(map(string, payload.get("lesson_dirs") or ()))
        return common | {"lesson_dirs": lesson_dirs, "lesson_limit": payload.get("lesson_limit")}

    def prompt(self, payload: Payload, common: Common) -> Event | None:
        text, said = self.field(payload, "prompt"), self.field(payload, "said")
        if prompts.is_gptmes_own(text):
            return None
        # Piped input is part of the question. A named file is not, though gptme matches lessons against it.
        prompt = prompts.split(text)
        if prompt.inlined.startswith("````stdin\n"):
            return PromptSubmit(**common, prompt=text, said=said)
        return PromptSubmit(**common, prompt=prompt.typed, said=f"{said}\n{prompt.inlined}".strip())

    def files_inlined(self, payload: Payload, common: Common) -> Event | None:
        paths = self.absolute(prompts.split(self.field(payload, "prompt")).names, payload)
        return PreRead(**common, paths=paths) if paths else None

    def tool(self, payload: Payload) -> ToolCall:
        """A Markdown or XML call has arguments and content in place of `tool_input`."""
        from somtum_gptme import tools

        name, args, content = (string(payload.get(f"tool_{key}")) for key in ("name", "args", "content"))
        return tools.use(name, args=args, content=content, named=mapping(payload, "tool_input"))

    def may_replace_read(self, payload: Payload, common: Common, call: ToolCall) -> bool:
        return payload.get("replaceable") is True  # The call is about to run unasked.

    def result(self, payload: Payload, call: ToolCall) -> dict[str, Any]:
        from somtum_gptme import tools

        output = self.field(payload, "output")
        return {"output": output, "failed": call.action == "run" and bool(tools.FAILED_END.search(output))}

    def reply(self, event: Event, reply: Reply) -> Mapping[str, Any]:
        return {**super().reply(event, reply), **({"servesLessons": True} if reply.serves_lessons else {})}
