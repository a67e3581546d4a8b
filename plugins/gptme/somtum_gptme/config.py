"""gptme's own settings files: reading them as gptme does, and naming our plugin in them."""

import tomllib
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from somtum import SomtumError
from somtum.kit import files, tomlfile

load = partial(tomlfile.load, any_line_ends=True)
_MARK = "added by somtum init"
_BOM = "\ufeff"


def folder() -> Path:
    """gptme looks for its settings here whatever XDG_CONFIG_HOME says."""
    return Path.home() / ".config" / "gptme"


def layers() -> list[Path]:
    """The first that has a key decides it. Lists are not joined."""
    return [folder() / name for name in ("config.local.toml", "config.toml", "config.runtime.toml")]


def table(name: str) -> dict[str, Any]:
    """One table, from all the layers."""
    tables = (load(path).get(name) for path in reversed(layers()))
    return {key: value for each in tables if isinstance(each, dict) for key, value in each.items()}


def entries(path: Path, name: str, key: str) -> list[Any] | None:
    """A list in one file. None if the file does not have it."""
    section = load(path).get(name, {})
    if not isinstance(section, dict) or not isinstance(section.get(key, []), list):
        raise SomtumError(f'"{name}.{key}" in {path} is not a list, so the file was left alone. Fix it.')
    found: list[Any] | None = section.get(key)
    return found


def deciding(name: str, key: str) -> tuple[Path, list[Any]]:
    """The file that decides a list, and the list."""
    found = [(path, listed) for path in layers() if (listed := entries(path, name, key)) is not None]
    return found[0] if found else (folder() / "config.toml", [])


def add(path: Path, name: str, key: str, entry: str) -> None:
    listed = entries(path, name, key)
    if listed and entry in listed:
        return
    bom, text, newline = _read(path)
    if _parses(appended := text + _new_table(name, key, entry)):
        text = appended
    else:
        document: Any = tomlkit.parse(text)
        if listed is None:
            document[name][key] = [entry]
            if not isinstance(document[name], tomlkit.items.InlineTable):
                document[name][key].comment(_MARK)
        else:
            document[name][key].append(entry)
        text = tomlkit.dumps(document)
    _write(path, bom, text, newline)


def remove(path: Path, name: str, key: str, entry: str) -> bool:
    """Undo `add`, to the byte if nothing else has changed. Returns whether the entry was there."""
    if entry not in (entries(path, name, key) or []):
        return False
    bom, text, newline = _read(path)
    before, ours, after = text.partition(_new_table(name, key, entry))
    if ours and after.lstrip()[:1] in ("", "["):  # Keys that the user put into our table keep it alive.
        text = before + after
    else:
        document: Any = tomlkit.parse(text)
        listed = document[name][key]
        listed.remove(entry)
        if not listed and _MARK in listed.trivia.comment:
            del document[name][key]
        text = tomlkit.dumps(document)
    if text or path.is_symlink():
        _write(path, bom, text, newline)
    else:
        path.unlink()
    return True


def _parses(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _new_table(name: str, key: str, entry: str) -> str:
    return f'\n[{name}]\n{key} = ["{entry}"] # {_MARK}\n'


def _read(path: Path) -> tuple[str, str, str]:
    saved = path.read_bytes() if path.exists() else b""
    bom = _BOM if saved.startswith(_BOM.encode()) else ""
    return bom, files.decode(saved, str(path)), "\r\n" if b"\r\n" in saved else "\n"


def _write(path: Path, bom: str, text: str, newline: str) -> None:
    files.write_atomically(path, bom + text.replace("\n", newline))
