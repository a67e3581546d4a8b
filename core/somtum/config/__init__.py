"""config.yaml: the global settings, and under `projects` what each project changes.

It lives in Somtum's home alone, so a cloned repository cannot change who pays or where text is sent.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from somtum.config import home
from somtum.kit import files
from somtum.model import SomtumError
from somtum.settings import Settings, Strategy

Tree = dict[str, Any]
ALWAYS_GLOBAL = ("budget", "hooks", "prices", "routes")
_KEEPING_TEXT = ("extraction", "history", "cache")
MAX_BYTES = 1_000_000
_TYPES = {
    "int": "a whole number",
    "bool": "true or false",
    "str": "text in quotes",
    "array": "a list, such as [a, b]",
    "object": "`key: value` lines under it",
}


def load(project: str | None = None, above: tuple[str, ...] = ()) -> Settings:
    """A project's settings, or the global ones. It costs one `stat` while the file is unchanged.

    `above` has the projects from which it inherits its switches and its privacy, the nearest first.
    """
    path = home.path("config.yaml")
    return _settings(path, files.stamp(path), project, above)


def written(project: str | None) -> Tree:
    """Only what the file itself says for this project, or globally."""
    return _layer(_copy_of_document(home.path("config.yaml")), project)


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
        document = _copy_of_document(path)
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


def _copy_of_document(path: Path) -> Tree:
    import copy

    return copy.deepcopy(_document(path, files.stamp(path)))


def _layer(document: Tree, project: str | None) -> Tree:
    return document if project is None else document.setdefault("projects", {}).setdefault(project, {})


class InvalidSettingError(SomtumError):
    def __init__(self, message: str, key: str, fix: str = "") -> None:
        super().__init__(message)
        self.key, self.fix = key, fix


@lru_cache(maxsize=64)
def _settings(path: Path, stamp: files.Stamp, project: str | None, above: tuple[str, ...]) -> Settings:
    document = _document(path, stamp)
    for outer in reversed(above):
        _settings(path, stamp, outer, ())  # It names a mistake in the project that made it.
        document = _inheriting(document, outer)
    try:
        return _merged(document, project)
    except InvalidSettingError as error:
        import shlex

        own = any(f"{key}.".startswith(f"{error.key}.") for key in flattened(_own(document, project)))
        place = f"{path}, in project {project}" if own else path
        fix = shlex.join(["somtum", "config", "unset", error.key, *([] if own else ["--global"])])
        raise InvalidSettingError(f"{place}: {error} Fix the file, or run: {fix}", error.key, fix) from None


def _inheriting(document: Tree, outer: str) -> Tree:
    """With this project's switches and privacy as the global ones."""
    own, patterns = _own(document, outer), _merged(document, outer).privacy.redact_patterns
    taken: Tree = {key: own[key] for key in ("enabled", "privacy") if key in own}
    taken |= {group: {"enabled": False} for group in _KEEPING_TEXT if _mapping(own.get(group)).get("enabled") is False}
    return overlaid(overlaid(document, taken), {"privacy": {"redact_patterns": list(patterns)}})


def _own(document: Tree, project: str | None) -> Tree:
    return _mapping(document.get("projects", {}).get(project))


def _merged(document: Tree, project: str | None) -> Settings:
    own = _own(document, project)
    usual = str(_mapping(document.get("extraction")).get("backend", "local"))
    backend = str(_mapping(own.get("extraction")).get("backend", usual))
    tree = overlaid(_for_backend(document, usual, backend), _for_backend(own, backend, backend))
    tree.pop("projects", None)
    tree["payers"] = _mapping(document.get("payers")) | _mapping(own.get("payers"))  # A record is whole.
    if _mapping(tree.get("privacy")).get("agents") in ("all", ["all"]):
        tree = overlaid(tree, {"privacy": {"agents": None}})
    settings = _converted(tree)
    if "redact_patterns" not in _mapping(own.get("privacy")):
        return settings
    # What the user hides everywhere stays hidden in a project that has patterns of its own.
    patterns = (*_merged(document, None).privacy.redact_patterns, *settings.privacy.redact_patterns)
    return replace(settings, privacy=replace(settings.privacy, redact_patterns=tuple(dict.fromkeys(patterns))))


def global_backend() -> str:
    return str(_mapping(written(None).get("extraction")).get("backend", "local"))


def owner(extraction: Tree, backend: str) -> str | None:
    """Whose `model` and `base_url` these are. Set under a backend that has no use for them, they are the next one's."""
    unused = backend == "local" or (backend == "agent" and "base_url" in extraction)
    return extraction.get("set_for") or (None if unused else backend)


def _for_backend(layer: Tree, own_backend: str, backend: str) -> Tree:
    """Without a model or an endpoint that was set for another backend."""
    if owner(extraction := _mapping(layer.get("extraction")), own_backend) in (None, backend) or not extraction:
        return layer
    return layer | {"extraction": {k: v for k, v in extraction.items() if k not in ("model", "base_url", "set_for")}}


def _converted(tree: Tree) -> Settings:
    try:
        settings = msgspec.convert(tree, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise _explained(error) from None
    for key, value in flattened(tree).items():
        if isinstance(value, float) and not key.startswith("prices."):  # 300.000 would pass as 300.
            raise InvalidSettingError(f"{key}: expected a whole number, with no point in it.", key)
    for pattern in settings.privacy.redact_patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            key = "privacy.redact_patterns"
            raise InvalidSettingError(f"{key}: not a regular expression ({error}).", key) from None
    return settings


def _explained(error: msgspec.ValidationError) -> InvalidSettingError:
    problem, _, place = str(error).replace("`", "").partition(" - at $.")
    key, inside, _ = place.partition("[")
    if key == "prices":
        return InvalidSettingError("prices: give each model's as {input: 3, output: 0.5}, in dollars.", key)
    if not inside and (unknown := problem.removeprefix("Object contains unknown field ")) != problem:
        key = f"{key}.{unknown}".lstrip(".")
        return InvalidSettingError(no_such_setting(key), key)
    if key == "retrieval.strategy":
        problem = f"expected one of {', '.join(get_args(Strategy))}"
    problem = re.sub(r"^Expected (\w+)( \| null)?(, got .*)?", lambda m: f"expected {_TYPES.get(m[1], m[1])}", problem)
    return InvalidSettingError(f"{key}: {problem}.", key)


def no_such_setting(key: str) -> str:
    import difflib

    close = difflib.get_close_matches(key, defaults(), n=1)
    return f'No setting is called "{key}".' + (f" Did you mean {close[0]}?" if close else "")


def defaults() -> Tree:
    return flattened(msgspec.to_builtins(Settings()))


def _mapping(value: object) -> Tree:
    return value if isinstance(value, dict) else {}


def overlaid(base: Tree, over: Tree) -> Tree:
    return base | {
        key: overlaid(_mapping(base.get(key)), value) if isinstance(value, dict) else value
        for key, value in over.items()
    }


def _pruned(tree: Tree) -> Tree:
    """Without empty groups, such as a heading whose keys are all commented out.

    YAML also reads `{k:2}`, and the 5 in `{input: 1,5}`, as keys with no value. Those stay, to be refused.
    """
    pruned = {str(key): _pruned(value) if isinstance(value, dict) else value for key, value in tree.items()}
    return {key: value for key, value in pruned.items() if value not in (None, {}) or ":" in key or key.isdigit()}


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
        raise SomtumError(f"{path} must hold `key: value` lines. Fix it, or delete it to start again.")
    for project, own in document.get("projects", {}).items():
        if not re.fullmatch("[0-9a-f]{24}", project):
            advice = "Remove it, then run in that project: somtum config set KEY VALUE"
            raise SomtumError(f'{path}: "{project}" under `projects` is not a project\'s id. {advice}')
        if misplaced := own.keys() & ALWAYS_GLOBAL:
            raise SomtumError(f"{path}: `{min(misplaced)}` is always global. Move it out of project {project}.")
    return document
