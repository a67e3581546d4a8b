"""YAML that a person wrote."""

from typing import Any

import yaml

from somtum.model import SomtumError

MAX_DEPTH = 50
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def parse(text: str, name: str) -> Any:
    """Parse, or say where it is wrong. The message never quotes the text, which may hold a password."""
    try:
        _check_size(text, name)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SomtumError(f"{name}{line}: not valid YAML ({error.problem}). Mend it.") from None
    except (yaml.YAMLError, ValueError):
        raise SomtumError(f"{name}: not valid YAML (a control character or a bad date). Mend it.") from None


def _check_size(text: str, name: str) -> None:
    """libyaml recurses without a limit, and aliases of aliases can stand for billions of values."""
    depth = aliases = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_DEPTH or aliases > 25:
            raise SomtumError(f"{name} nests over {MAX_DEPTH} deep or has over 25 aliases. Flatten it.")
