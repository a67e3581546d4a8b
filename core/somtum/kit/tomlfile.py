"""Read an agent's TOML settings, and change one entry in them."""

import contextlib
import tomllib
from pathlib import Path
from typing import Any

from somtum.kit.fields import mapping
from somtum.model import SomtumError

Table = dict[str, Any]
_BOM = "\ufeff"


def load(path: Path, *, any_line_ends: bool = False) -> Table:
    try:
        with path.open(encoding="utf-8-sig", newline=None if any_line_ends else "") as stream:
            return tomllib.loads(stream.read())
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SomtumError(
            f"{path} is not valid UTF-8 TOML: {error}. It was left alone. Fix it and try again."
        ) from None


def inline(value: str | Table) -> str:
    """A value as TOML on one line."""
    import tomlkit

    if isinstance(value, dict):
        return "{" + ",".join(f"{inline(key)}={inline(each)}" for key, each in value.items()) + "}"
    return tomlkit.item(value).as_string()


def with_entry(path: Path, table: str, name: str, entry: Table) -> str:
    """The file's text with this entry as `[table.name]`, or with none if it is empty.

    Where it can, this appends a block and later cuts the same block out, which leaves every other byte alone.
    """
    import tomlkit

    def parts(settings: Table) -> tuple[Table, Table]:
        others = {key: each for key, each in mapping(settings, table).items() if key != name}
        return settings | {table: others}, mapping(settings, table, name)

    whole = path.read_bytes().decode() if path.exists() else ""
    text, (rest, present) = whole.removeprefix(_BOM), parts(load(path))
    newline = "\r\n" if "\r\n" in text else "\n"
    old, new = (f"\n{tomlkit.dumps({table: {name: each}})}".replace("\n", newline) for each in (present, entry))
    spliced = text.replace(old, new if entry else "", 1) if present else text + new
    with contextlib.suppress(tomllib.TOMLDecodeError):
        if parts(tomllib.loads(spliced)) == (rest, entry):
            return whole.removesuffix(text) + spliced
    document = tomlkit.parse(text)
    parent: Any = document.setdefault(table, tomlkit.table(is_super_table=True))
    if entry:
        parent[name] = tomlkit.value(inline(entry)) if isinstance(parent, tomlkit.items.InlineTable) else entry
    else:
        del parent[name]
    return whole.removesuffix(text) + document.as_string()
