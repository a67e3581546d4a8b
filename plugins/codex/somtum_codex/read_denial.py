"""Whether a read can be answered with other text.

A hook can do that in two ways. Rewriting the command needs an "allow", which would skip the user's approval
rules. Denying it loosens nothing, but ends the script that made the call. So a read is denied only if the
model called the tool directly, or from a script that does nothing but print that one result.
"""

import os
import re

from somtum_codex import lines

_TAIL_BYTES = 2**15
_LITERAL = r"""(?:"[^"\\\n]*"|'[^'\\\n]*'|\w++)"""
_CALL = rf"await tools\.exec_command\(\{{(?:\s*{_LITERAL}\s*:\s*{_LITERAL}\s*+,?)++\s*\}}\)"
_ONLY_PRINTS = re.compile(
    rf"\s*(?://[^\n]*\n\s*)?(?:text\({_CALL}\)|text\(\({_CALL}\)\.output\)"
    rf"|(?:const|let) (\w+) = {_CALL};?\s*text\(\1(?:\.output)?\));?\s*"
)
_MAX_SCRIPT_CHARS = 1000


def may_deny(transcript: str | None, call: str, command: str) -> bool:
    if call.startswith("call_"):  # The model's own id. Codex names the calls of a script itself.
        return True
    pending = _unanswered_calls(transcript) if transcript else {}
    if call in pending:
        return True
    scripts = list(pending.values())
    return any(command in script for script in scripts) and all(
        len(script) < _MAX_SCRIPT_CHARS and _ONLY_PRINTS.fullmatch(script) for script in scripts
    )


def _unanswered_calls(transcript: str) -> dict[str | None, str]:
    """Each with its script, from the transcript's end."""
    try:
        with open(transcript, "rb") as stream:  # noqa: PTH123
            stream.seek(max(stream.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            tail = stream.read().split(b"\n")
    except OSError:
        return {}
    pending: dict[str | None, str] = {}
    for raw in tail:
        if b'"call_id"' in raw and (line := lines.decode(raw)) and (payload := line.payload):
            if payload.type.endswith("_call"):
                pending[payload.call_id] = str(payload.input or "")
            elif payload.type.endswith("_output"):
                pending.pop(payload.call_id, None)
    return pending
