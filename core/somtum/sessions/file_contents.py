"""Recognise the commands and outside tools that carry a file's text, which a digest leaves out.

An agent's plugin marks a plain `cat FILE` as a read. This covers the rest, such as `git diff` or `cd src && cat a`.
"""

import re

_STEP = r"(?:^|&&|\|\||[;\n]|(?<!\$)\(|\b(?:do|then|xargs|exec) )[ \t]*"
"""The start of a pipeline. Further on in one, as in `make | tail`, a program reads no file."""
_REST = r"[^;&|\n]{0,200}"
_PRINTS = re.compile(
    rf"{_STEP}(?:(?:cat|head|tail|nl|less|more|bat|awk|jq|yq|diff|e?grep|rg|sed -n|Get-Content|gh pr diff) (?! *[<>])"
    rf"|git (?:-[Cc] \S+ |--\S+ )*(?:diff|show|blame|grep|cat-file|stash show|log(?={_REST} (?:-p|--patch)\b))(?![\w-])"
    rf"(?!{_REST} --(?:\w*stat|name-\w+|no-patch|check|quiet)\b))"
)
_WRITES = re.compile(
    r"(\b(?:cat(?=[^\n]{0,200}>)|tee|apply_patch|git apply|patch)\b[^\n]{0,200}?<<-? *(['\"]?)(\w+)\2[^\n]*\n)"
    r".*?(?:^\s*\3$|\Z)",
    re.DOTALL | re.MULTILINE,
)
_FILE_TOOL = re.compile(r"(?i)(?:read|write|edit|view|create|update|push)\w{0,20}?files?(?![a-z])|file_?contents?")


def printed_by(command: str) -> bool:
    return bool(_PRINTS.search(command))


def without_written(command: str) -> str:
    """Without the here-documents that it writes to files."""
    return _WRITES.sub(r"\1…", command) if "<<" in command else command


def is_file_tool(name: str) -> bool:
    """Such as an MCP server's `read_file`."""
    return bool(_FILE_TOOL.search(name))
