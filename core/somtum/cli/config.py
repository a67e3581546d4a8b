"""`config`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import click
import msgspec

from somtum import config, projects, registry
from somtum.cli import options, output
from somtum.features.sync import addresses
from somtum.kit import yamlfile
from somtum.llm import payers
from somtum.model import SomtumError
from somtum.runtime import installation
from somtum.sessions import withheld
from somtum.settings import Price, Settings
from somtum.store import database
from somtum.text.redaction import redact

_global = click.option("--global", "everywhere", is_flag=True, help="For all projects.")
_keys = options.completing(config.defaults)
DEFAULTS = config.defaults()
_LISTS = {
    "extraction.allowed_models",
    "file_gating.exclude_globs",
    "lessons.dirs",
    "privacy.redact_patterns",
    "privacy.agents",
}
_TEXTS = {"extraction.model", "extraction.base_url", "sync.remote", "sync.author", "sync.name"}


@click.group()
def config_command() -> None:
    """Read and change settings, for this project or with --global for all."""


def _path(key: str) -> list[str]:
    """The key's place in the file. A model's name in `prices.MODEL` may itself hold dots."""
    if key.startswith("prices."):
        model, _, rate = key.removeprefix("prices.").rpartition(".")
        return ["prices", model, rate] if model and rate in Price.__struct_fields__ else ["prices", key[7:]]
    if key not in DEFAULTS:
        raise SomtumError(f"{config.no_such_setting(key)} See: somtum config get")
    return key.split(".")


def _scope(key: str, everywhere: bool) -> str | None:
    return None if everywhere or key.partition(".")[0] in config.ALWAYS_GLOBAL else options.project().id


def _shown(key: str, value: object) -> object:
    if key == "sync.remote" and isinstance(value, str):
        address = addresses.parse(value, Path())
        value = str(address) if address.secrets or address.problem else value
    return redact(value, Settings()) if isinstance(value, str) else value


def _text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


@config_command.command("get")
@click.argument("key", required=False, shell_complete=_keys)
@_global
@options.as_json
def get(key: str | None, everywhere: bool, as_json: bool) -> None:
    """Show the current value of one setting, a group, or all of them."""
    values = config.flattened(msgspec.to_builtins(projects.settings(_scope("", everywhere))))
    if key:
        values = {name: value for name, value in values.items() if f"{name}.".startswith(f"{key}.")}
    values = {
        name: _shown(name, value)
        for name, value in values.items()
        if key or not name.startswith(("payers.", "routes."))
    }
    if key and not values and key not in ("prices", "payers", "routes"):
        _path(key)
    if as_json:
        output.json(values.get(key or "", values))
    elif key in values:
        output.line(_text(values[key]))
    else:
        output.table(("setting", "*value"), ((name, _text(value)) for name, value in values.items()))


@config_command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key", shell_complete=_keys)
@click.argument("value")
@_global
def set_(key: str, value: str, everywhere: bool) -> None:
    """Change a setting. Give a list as a,b or as '["a", "b"]'."""
    *groups, name = _path(key)
    parsed, scope = _checked(key, _parsed(key, value)), _scope(key, everywhere)
    before = installation.setup()
    with _noting_switches(key), config.rolled_back_on_error():
        with installation.changing(key, scope), config.editing(scope) as settings:
            for group in groups:
                settings = settings.setdefault(group, {})
            old, settings[name] = settings.get(name), parsed
        said = _consequences(key, scope)
    if isinstance(old, list) and (dropped := [each for each in old if each not in parsed]):
        said.append(f"This replaces the list. No longer in it: {_text(dropped)}")
    output.line(f"{key} = {_text(_shown(key, parsed))} ({'this project' if scope else 'all projects'})")
    for sentence in [*said, *installation.refresh(before)]:
        output.paragraph(sentence)
    _follow_history(key, scope)


@config_command.command("unset")
@click.argument("key", shell_complete=_keys)
@_global
def unset(key: str, everywhere: bool) -> None:
    """Go back to the global value, or to the default."""
    scope = _scope(key, everywhere)
    written = any(f"{each}.".startswith(f"{key}.") for each in config.flattened(config.written(scope)))
    *groups, name = key.split(".") if written and not key.startswith(("prices.", "projects")) else _path(key)
    try:
        before = installation.setup()
    except SomtumError:  # This is how a bad setting is mended.
        before = None
    changing = installation.changing(key, scope) if before and key == "extraction.backend" else nullcontext()
    with _noting_switches(key), changing, config.editing(scope, check=False) as settings:
        for group in groups:
            settings = settings.setdefault(group, {})
        found = settings.pop(name, None) is not None
    if found:
        payers.drop_with(key, scope)
    hint = " For the global value, add --global." if scope else ""
    output.line(f"Unset {key}." if found else f"{key} was not set here.{hint}")
    for sentence in installation.refresh(before) if before else ():
        output.paragraph(sentence)
    if before and found:
        _follow_history(key, scope)


def _follow_history(key: str, scope: str | None) -> None:
    if key in ("history", "history.enabled", "history.max_age_days"):
        from somtum.cli import history_setup

        history_setup.changed(scope)


@contextmanager
def _noting_switches(key: str) -> Iterator[None]:
    """What is said while Somtum is off stays withheld, so the time of each switch is recorded."""
    if key == "enabled":
        database.connect()
        withheld.note_switches()
    yield
    if key == "enabled":
        withheld.note_switches()


def _parsed(key: str, value: str) -> Any:
    if key in _TEXTS or isinstance(DEFAULTS.get(key), str):
        return value
    if key not in _LISTS:
        return yamlfile.parse(re.sub(r"(?<=\d),(?=\d{3}\b)", "", value), "The value")
    try:
        return msgspec.json.decode(value, type=list[str])
    except msgspec.DecodeError:
        if key != "privacy.redact_patterns":
            return [part.strip(" '\"") for part in value.strip("[]").split(",") if part.strip()]
    if re.fullmatch(r"""\[\s*(["']).{2,}\1\s*]""", value):  # As one pattern, it would match single letters.
        raise SomtumError(r'Give several patterns as JSON, with each backslash doubled: ["A-\\d+", "B-\\d+"]')
    return [value]  # Commas and brackets belong to the pattern.


def _checked(key: str, value: Any) -> Any:
    if value in (None, "", [""]) or (key in _TEXTS and value.lower() in ("null", "none")):
        raise SomtumError(f"The value is empty. To go back to the default: somtum config unset {key}")
    if key == "extraction.backend" and value not in (names := installation.backend_names()):
        raise SomtumError(f'No backend is called "{value}". Choose from: {", ".join(names)}.')
    if key == "extraction.base_url" and not re.match(r"https?://[^/@\s]+(/\S*)?$", value):
        raise SomtumError("extraction.base_url must be an http:// or https:// address, with no password in it.")
    if key == "retrieval.embeddings.model" and Path(value).is_dir():
        return str(Path(value).resolve())
    if key == "privacy.agents":
        return value if value == ["all"] else [registry.harness(name).name for name in value]
    return value


def _left_behind(scope: str | None) -> list[str]:
    backend, layers = config.load(scope).extraction.backend, dict.fromkeys((scope, None))
    return [
        f"extraction.{name} was set for {written['set_for']}, so {backend} does not use it."
        for written in (config.written(layer).get("extraction", {}) for layer in layers)
        for name in ("base_url", "model")
        if name in written and written.get("set_for", backend) != backend
    ]


def _consequences(key: str, scope: str | None) -> list[str]:
    settings = config.load(scope)
    retrieval = settings.retrieval
    if key in ("extraction.backend", "extraction.base_url"):
        present = [each for each in registry.harnesses().values() if each.present()]
        keep = key == "extraction.base_url" and settings.extraction.backend == payers.AGENT
        return [*installation.record_payers(scope, present, keep=keep), *_left_behind(scope)]
    needs_model = retrieval.strategy in ("hybrid", "embeddings") and not retrieval.embeddings.enabled
    if needs_model and key == "retrieval.strategy":
        raise SomtumError(
            f"{retrieval.strategy} needs embeddings, which are off. "
            "First: somtum config set retrieval.embeddings.enabled true"
        )
    if needs_model and key == "retrieval.embeddings.enabled":
        return [
            f"retrieval.strategy is {retrieval.strategy}, which needs embeddings. "
            "Until you set it to bm25, recall goes by words alone and says so."
        ]
    if (key, retrieval.strategy) == ("retrieval.strategy", "index") or (key == "retrieval.rerank" and retrieval.rerank):
        return ["This spends tokens from the daily budget, on search and recall only. The prompt hook stays local."]
    if key == "retrieval.embeddings.model":
        return ["To fetch it and make new vectors: somtum reindex"]
    if key == "sync.remote":
        if problem := addresses.parse(settings.sync.remote or "", Path() if scope else None).problem:
            raise SomtumError(f"{problem} Nothing was changed.")
        return ["Nothing is sent until you agree to the first push: somtum sync"]
    return []
