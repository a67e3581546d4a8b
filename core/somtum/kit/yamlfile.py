"""YAML that a person wrote."""

import re
from typing import Any

import yaml

from somtum.model import SomtumError

MAX_DEPTH = 20
MAX_VALUES = 100_000


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def decimal(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 would read 010 as 8, and 1:30 as 90."""
        digits = node.value.replace("_", "")
        return int(digits) if digits.lstrip("+-").isdecimal() else str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.decimal)


def parse(text: str, name: str) -> Any:
    """Parse, or say where it is wrong. The message never quotes the text, which may hold a password."""
    try:
        _check(text, name)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = f", line {mark.line + 1}" if mark else ""
        unseen = mark and re.search("[\t\xa0]", "".join(text.splitlines()[max(mark.line - 1, 0) : mark.line + 1]))
        advice = "Use plain spaces there, not tabs or no-break spaces" if unseen else "Fix it"
        raise SomtumError(f"{name}{line}: not valid YAML ({error.problem}). {advice}.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError):  # PyYAML lets these out for a bad tag.
        raise SomtumError(f"{name}: not valid YAML (a control character, or a bad date or tag). Fix it.") from None


def _check(text: str, name: str) -> None:
    """libyaml recurses without a limit, aliases can stand for billions of values, and a second key silently wins."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise SomtumError(f"{name} nests over {MAX_DEPTH} deep. Flatten it.")
    pending = [(yaml.compose(text, _Loader), 0)]
    for node, depth in pending:  # The list grows as it is read.
        if len(pending) > MAX_VALUES or depth > MAX_DEPTH:
            raise SomtumError(f"{name} has over {MAX_VALUES:,} values, or aliases that repeat without end. Trim it.")
        if isinstance(node, yaml.MappingNode):
            _check_keys(node, name)
            pending += [(value, depth + 1) for _, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            pending += [(value, depth + 1) for value in node.value]


def _check_keys(node: yaml.MappingNode, name: str) -> None:
    seen = set()
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if key.value in seen:
                raise SomtumError(f"{name}, line {key.start_mark.line + 1}: this key is given twice. Join the two.")
            seen.add(key.value)
