"""A file's definitions and their line numbers, found by rule."""

import posixpath
import re

_MODIFIERS = "abstract|async|declare|default|export|final|internal|private|protected|pub(?:\\(\\w+\\))?|public|static"
_KEYWORDS = "class|def|defmodule|defp|enum|fn|fun|func|function|impl|interface|module|namespace|struct|trait|type"
_DEFINITION = re.compile(
    rf"(?: {{0,4}}|\t)(?:(?:{_MODIFIERS}) ){{0,4}}(?:{_KEYWORDS})[ <][\w(*]"
    r"|(?:export )?(?:const|let|var) \w|[A-Z][A-Z\d_]+(?::.{1,60})? = |CREATE [A-Z]"
    r"|(?: {1,4}|\t)(?:public|protected|private) .*\(|[A-Za-z_][\w *&:<>,]*\(.*\) ?\{$"
)
_HEADING = re.compile(r"#{1,3} \S")
_PROSE = (".md", ".markdown", ".mdx")
_CODE = (
    *(".c", ".cc", ".cjs", ".cpp", ".cs", ".ex", ".exs", ".go", ".h", ".hpp", ".java", ".js", ".jsx", ".kt", ".lua"),
    *(".mjs", ".php", ".py", ".pyi", ".rb", ".rs", ".scala", ".sh", ".sql", ".swift", ".ts", ".tsx", ".vue"),
)
_LINE_CHARS = 100


def of(name: str, text: str, redacted: str) -> str:
    """Empty if it shows too little. Lines are numbered as in the file, and one that was redacted is left out."""
    suffix = posixpath.splitext(name)[1].lower()
    if suffix not in (*_PROSE, *_CODE):
        return ""
    rule, safe = _HEADING if suffix in _PROSE else _DEFINITION, set(redacted.split("\n"))
    found: list[str] = []
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        fenced ^= suffix in _PROSE and line.startswith("```")
        if not fenced and line in safe and rule.match(line[: 2 * _LINE_CHARS]):
            shown = line.rstrip(" {:")
            found.append(f"{number}: {shown if len(shown) <= _LINE_CHARS else shown[:_LINE_CHARS] + '…'}")
    return "\n".join(found) if len(found) > 1 else ""
