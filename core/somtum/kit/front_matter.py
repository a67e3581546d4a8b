"""Split the YAML front matter from a Markdown file."""

import re

OPENING = re.compile(r"\s*+(?<![ \t])---[ \t]*+\n")
_CLOSING = re.compile(r"^---[ \t]*+$\n?", re.MULTILINE)


def split(text: str) -> tuple[str, str]:
    """The YAML, with its lines where they were, and the rest. Without two lines of dashes, all is the rest."""
    if (opening := OPENING.match(text)) and (closing := _CLOSING.search(text, opening.end())):
        return "\n" * opening[0].count("\n") + text[opening.end() : closing.start()], text[closing.end() :]
    return "", text
