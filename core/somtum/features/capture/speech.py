"""Separate what someone typed from what they pasted, and find the terms of a sentence."""

import re

from somtum.text import fingerprints

_QUOTED = re.compile(r"^[ \t]*```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.MULTILINE | re.DOTALL)
_COMMON = set(
    fingerprints.stems(
        "always never not no don t do dont does doesn must should use prefer avoid stop instead of rather than and "
        "or but to for in on at by with from as is are was be it its this that these those we i you our my your s "
        "here there all any every ever only just now so if when because project repo user want anymore longer"
    )
)
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")


def unquoted(text: str) -> str:
    """Without fenced blocks and quoted lines."""
    return _QUOTED.sub("\n", text)


def terms(text: str) -> set[str]:
    """The stems that carry its subject. Scripts without spaces give pairs of characters."""
    pairs = {run[index : index + 2] for run in _UNSPACED.findall(text) for index in range(len(run) - 1)}
    return pairs | (set(fingerprints.stems(_UNSPACED.sub(" ", text))) - _COMMON)
