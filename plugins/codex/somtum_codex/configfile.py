"""Reading Codex's TOML settings, and changing Somtum's one entry in them."""

import contextlib
import tomllib
from pathlib import Path
from typing import Any

from somtum import SomtumError

Table = dict[str, Any]
SERVER = "somtum"
_SERVERS = "mcp_servers"
_BOM = "\ufeff"


def load(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_bytes().decode("utf-8-sig")) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SomtumError(
            f"{path} is not valid UTF-8 TOML: {error}. It was left alone. Mend it and try again."
        ) from None


def table(parent: Table, *keys: str) -> Table:
    for key in keys:
        parent = child if isinstance(child := parent.get(key), dict) else {}
    return parent


def server(path: Path) -> Table:
    return table(load(path), _SERVERS, SERVER)


def inline(value: str | Table) -> str:
    """A value as `codex -c` takes it."""
    import tomlkit

    if isinstance(value, dict):
        return "{" + ",".join(f"{inline(key)}={inline(each)}" for key, each in value.items()) + "}"
    return tomlkit.item(value).as_string()


def with_server(path: Path, entry: Table) -> str:
    """The file's text with this entry, or with none if it is empty.

    Where it can, this appends a block and later cuts the same block out, which leaves every other byte alone.
    """
    settings = load(path)
    if not isinstance(settings.get(_SERVERS, {}), dict):
        raise SomtumError(f'"{_SERVERS}" in {path} is not a table, so the file was left alone. Mend it.')
    whole = path.read_bytes().decode() if path.exists() else ""
    text, present = whole.removeprefix(_BOM), table(settings, _SERVERS, SERVER)
    if present == entry:
        return whole
    newline = "\r\n" if "\r\n" in text else "\n"
    old, new = _block(present, newline), _block(entry, newline)
    spliced = text.replace(old, new, 1) if present else text + new
    wanted = _without_server(settings), entry
    with contextlib.suppress(tomllib.TOMLDecodeError):
        result = tomllib.loads(spliced)
        if (_without_server(result), table(result, _SERVERS, SERVER)) == wanted:
            return whole.removesuffix(text) + spliced
    return whole.removesuffix(text) + _edited(text, entry)


def _without_server(settings: Table) -> Table:
    return settings | {_SERVERS: {name: each for name, each in table(settings, _SERVERS).items() if name != SERVER}}


def _block(entry: Table, newline: str) -> str:
    import tomlkit

    return ("\n" + tomlkit.dumps({_SERVERS: {SERVER: entry}})).replace("\n", newline) if entry else ""


def _edited(text: str, entry: Table) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    servers: Any = document.setdefault(_SERVERS, tomlkit.table(is_super_table=True))
    if entry:
        servers[SERVER] = tomlkit.value(inline(entry)) if isinstance(servers, tomlkit.items.InlineTable) else entry
    else:
        del servers[SERVER]
    return document.as_string()
