"""The clones of each project, and the links between them. A folder outside git counts as a clone."""

from msgspec import Struct
from msgspec.structs import astuple

from somtum.store import backup
from somtum.store.database import execute, rows, writing


class Clone(Struct, frozen=True, kw_only=True):
    """As it was last seen."""

    id: str
    project: str
    path: str | None = None
    """None for one that has not been seen since the store began to record clones."""
    folder: str | None = None
    """Tells its folder from a later one at the same path."""
    first_commit: str | None = None
    """None while it has no commit, and empty if git could not say."""
    remote: str | None = None
    former_remote: str | None = None
    parted_from: str | None = None
    """The remote that it shared with other clones, until a change of it made this a project of its own."""
    apart: bool = False
    """The user split it off, so no remote joins it to another project."""
    unrecorded: bool = False
    """It was in use before memories recorded their clone."""


_FIELDS = Clone.__struct_fields__
_COLUMNS = ", ".join(f"clone.{name}" for name in _FIELDS)


def _select(rest: str, *parameters: object) -> list[Clone]:
    found = rows(f"SELECT {_COLUMNS} FROM {rest}", *parameters)
    return [Clone(**dict(zip(_FIELDS, row, strict=True))) for row in found]


def named(alias: str) -> Clone | None:
    return next(iter(_select("alias JOIN clone ON clone.id = alias.clone WHERE name = ?", alias)), None)


def of(project: str) -> list[Clone]:
    return _select("clone WHERE project = ? ORDER BY path", project)


def with_remote(remote: str) -> list[Clone]:
    return _select("clone WHERE remote = ?", remote)


def trees(clone: Clone) -> list[str]:
    """The work trees in which it was seen."""
    return [
        name for (name,) in rows("SELECT substr(name, 6) FROM alias WHERE clone = ? AND name LIKE 'tree:%'", clone.id)
    ]


def save(clone: Clone) -> Clone:
    execute(f"INSERT OR REPLACE INTO clone VALUES ({', '.join('?' * len(_FIELDS))})", *astuple(clone))
    return clone


_LINKS = "project_link JOIN clone AS reading ON reading.id = reader JOIN clone AS read ON read.id = source"


def sources(project: str) -> list[str]:
    """The projects whose memories this one may read."""
    sql = f"SELECT DISTINCT read.project FROM {_LINKS} WHERE reading.project = ?1 AND read.project != ?1"
    return [id for (id,) in rows(sql, project)]


def link(reader: str, source: str) -> None:
    """Takes the ids of two clones."""
    with writing():
        execute("INSERT OR IGNORE INTO project_link VALUES (?, ?)", reader, source)
        backup.keep_rows("project_link")


def unlink(reader: str, source: str) -> None:
    """Takes the ids of two projects."""
    between = f"SELECT reader, source FROM {_LINKS} WHERE reading.project = ? AND read.project = ?"
    with writing():
        execute(f"DELETE FROM project_link WHERE (reader, source) IN ({between})", reader, source)
        backup.keep_rows("project_link")
