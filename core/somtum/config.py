"""config.yaml: the global settings, and under `projects` what each project changes.

It lives in Somtum's home alone, so a cloned repository cannot change who pays or where text is sent.
"""

import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

import msgspec

from somtum import home
from somtum.kit import files
from somtum.model import SomtumError
from somtum.settings import Settings, Strategy

Tree = dict[str, Any]
ALWAYS_GLOBAL = ("budget", "hooks", "prices")
MAX_BYTES = 1_000_000


def load(project: str | None = None) -> Settings:
    """The settings in force in a project, or the global ones. It costs one `stat` while the file is unchanged."""
    path = home.path("config.yaml")
    return _settings(path, files.stamp(path), project)


def written(project: str | None) -> Tree:
    """Only what the file itself says for this project, or globally."""
    path = home.path("config.yaml")
    return _layer(copy.deepcopy(_document(path, files.stamp(path))), project)


def projects() -> list[str]:
    """The projects that have settings of their own."""
    return list(written(None).get("projects", {}))


@contextmanager
def editing(project: str | None, *, check: bool = True) -> Iterator[Tree]:
    """Change a project's settings, or the global ones. They are saved only if the result is valid."""
    import yaml
    from filelock import FileLock

    path = home.folder() / "config.yaml"
    with FileLock(home.path("config.lock")):
        document = copy.deepcopy(_document(path, files.stamp(path)))
        yield _layer(document, project)
        document = _pruned(document)
        if check:
            _merged(document, project)
        files.write_atomically(path, yaml.safe_dump(document, sort_keys=False, allow_unicode=True))


@contextmanager
def rolled_back_on_error() -> Iterator[None]:
    """For a change whose consequences can fail, such as a backend that cannot be set up."""
    path = home.path("config.yaml")
    before = path.read_bytes() if path.exists() else b""
    try:
        yield
    except SomtumError:
        if path.exists():
            files.write_atomically(path, before)
        raise


def flattened(tree: Tree, prefix: str = "") -> Tree:
    flat: Tree = {}
    for key, value in tree.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def _layer(document: Tree, project: str | None) -> Tree:
    return document if project is None else document.setdefault("projects", {}).setdefault(project, {})


@lru_cache(maxsize=64)
def _settings(path: Path, stamp: files.Stamp, project: str | None) -> Settings:
    try:
        return _merged(_document(path, stamp), project)
    except InvalidSettingError as error:
        raise SomtumError(f"{path}: {error} Mend the file, or use: somtum config unset KEY") from None


class InvalidSettingError(SomtumError):
    pass


def _merged(document: Tree, project: str | None) -> Settings:
    own = document.get("projects", {}).get(project, {})
    tree = overlaid(document, {key: value for key, value in own.items() if key not in ALWAYS_GLOBAL})
    tree.pop("projects", None)
    tree["payers"] = _mapping(document.get("payers")) | _mapping(own.get("payers"))  # A record is whole.
    try:
        settings = msgspec.convert(tree, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).replace("`", "").partition(" - at $.")
        problem = problem.replace("Object contains unknown field", "no setting is called")
        problem += f". Choose from: {', '.join(get_args(Strategy))}" if key == "retrieval.strategy" else ""
        raise InvalidSettingError(f"{key + ': ' if key else ''}{problem[0].lower()}{problem[1:]}.") from None
    for pattern in settings.privacy.redact_patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InvalidSettingError(f"privacy.redact_patterns: not a regular expression ({error}).") from None
    return settings


def _mapping(value: object) -> Tree:
    return value if isinstance(value, dict) else {}


def overlaid(base: Tree, over: Tree) -> Tree:
    return base | {
        key: overlaid(_mapping(base.get(key)), value) if isinstance(value, dict) else value
        for key, value in over.items()
    }


def _pruned(tree: Tree) -> Tree:
    """Without empty groups, such as a heading whose keys are all commented out."""
    pruned = {str(key): _pruned(value) if isinstance(value, dict) else value for key, value in tree.items()}
    return {key: value for key, value in pruned.items() if value not in (None, {})}


@lru_cache(maxsize=2)
def _document(path: Path, stamp: files.Stamp) -> Tree:
    if stamp is None:
        return {}
    if stamp[1] > MAX_BYTES:
        raise SomtumError(f"{path} is over {MAX_BYTES:,} bytes. Trim it, or delete it to start again.")
    from somtum.kit import yamlfile

    document = yamlfile.parse(files.read_text(path), str(path)) or {}
    document = _pruned(document) if isinstance(document, dict) else None
    groups = [document, document.get("projects", {}), *_mapping(document.get("projects")).values()] if document else []
    if document is None or not all(isinstance(group, dict) for group in groups):
        raise SomtumError(f"{path} must hold `key: value` lines. Mend it, or delete it to start again.")
    return document
