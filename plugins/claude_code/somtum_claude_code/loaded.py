"""The instructions files and MCP servers that a transcript says were put into the context."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from somtum import Loaded
from somtum.kit.fields import blocks, mapping, string
from somtum.kit.transcripts import estimated_tokens
from somtum_claude_code.lines import Line, value

_SERVER_TOOL = re.compile(r"mcp__(.+?)__")
_KINDS = re.compile(rb'"(?:instructions|nested_memory|deferred_tools_delta|mcp_instructions_delta|prompt_snapshot)"')


class Inventory:
    """A snapshot of the prompt lists every tool again, so it remembers the tools that it has given."""

    def __init__(self) -> None:
        self._described: set[str] = set()

    def take(self, line: Line) -> Iterator[Loaded]:
        if line.is_sidechain is True or not _KINDS.search(memoryview(line.attachment)):
            return
        attachment = mapping(value(line.attachment))
        match attachment.get("type"):
            case "instructions":
                yield from map(_file, blocks(attachment.get("files")))
            case "nested_memory":
                yield _file(mapping(attachment, "content"))
            case "mcp_instructions_delta":
                for name, block in _pairs(attachment, "addedBlocks"):
                    yield _server(re.sub(r"[^A-Za-z0-9_-]", "_", name), block)
            case "deferred_tools_delta":
                for name, listed in _pairs(attachment, "addedLines"):
                    if tool := _SERVER_TOOL.match(name):
                        yield _server(tool[1], listed)
            case "prompt_snapshot":
                for each in blocks(attachment.get("tools")):
                    name, deferred = string(each.get("name")), mapping(each, "schema").get("defer_loading")
                    if (tool := _SERVER_TOOL.match(name)) and not deferred and name not in self._described:
                        self._described.add(name)
                        yield _server(tool[1], msgspec.json.encode(each.get("schema") or each).decode())


def _pairs(attachment: dict[str, Any], key: str) -> Iterator[tuple[str, str]]:
    names, texts = ([string(each.get("text")) for each in blocks(attachment.get(k))] for k in ("addedNames", key))
    return zip(names, texts if len(texts) == len(names) else names, strict=True)


def _file(file: dict[str, Any]) -> Loaded:
    return Loaded(
        kind="instructions", name=string(file.get("path")), tokens=estimated_tokens(string(file.get("content")))
    )


def _server(name: str, text: str) -> Loaded:
    return Loaded(kind="server", name=name, tokens=estimated_tokens(text))
