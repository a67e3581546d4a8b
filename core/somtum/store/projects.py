"""Projects, and the aliases that lead to each: `clone:`, `path:`, `tree:`, `remote:`, and `joined:` for a former id."""

import json
import os
from collections.abc import Iterable

from peewee import TextField

from somtum.store import backup
from somtum.store.database import Table, execute, execute_many, rows


class Project(Table):
    id = TextField(primary_key=True)
    name = TextField()
    root = TextField()  # Where it was last found.


def known() -> list[Project]:
    return list(Project.select().order_by(Project.name))


def get(id: str) -> tuple[str, str] | None:
    """Its name and root."""
    return next(iter(rows("SELECT name, root FROM project WHERE id = ?", id)), None)


def save(id: str, name: str, root: str) -> None:
    execute("INSERT OR REPLACE INTO project VALUES (?, ?, ?)", id, name, root)


def unused_id(wanted: str) -> str:
    """An id that follows from the remote or the path finds its settings again if the database is lost."""
    return os.urandom(12).hex() if get(wanted) or lookup(f"joined:{wanted}") else wanted


def lookup(alias: str) -> tuple[str, str | None] | None:
    """The project that an alias leads to, and the first commit that was seen there."""
    return next(iter(rows("SELECT project, first_commit FROM alias WHERE name = ?", alias)), None)


def aliases(project: str, kind: str) -> list[str]:
    sql = "SELECT name FROM alias WHERE name > ?1 || ':' AND name < ?1 || ';' AND project = ?2"
    return [name.partition(":")[2] for (name,) in rows(sql, kind, project)]


def add_aliases(names: Iterable[str], project: str, clone: str | None = None, first_commit: str | None = None) -> None:
    execute_many(
        "INSERT OR REPLACE INTO alias VALUES (?, ?, ?, ?)", ((name, project, first_commit, clone) for name in names)
    )


def remove_alias(name: str) -> None:
    execute("DELETE FROM alias WHERE name = ?", name)


def plain_folder(project: str) -> str | None:
    """Its path, if it is a folder outside git. A repository's `clone:` alias is a tuple."""
    return next((name for name in aliases(project, "clone") if not name.startswith("(")), None)


def at_paths(paths: Iterable[str]) -> list[str]:
    """The projects at these paths, in their order."""
    sql = "SELECT project FROM json_each(?) CROSS JOIN alias ON name = 'path:' || value ORDER BY key"
    return [id for (id,) in rows(sql, json.dumps(list(paths)))]


def joined() -> list[tuple[str, str]]:
    """Each id that went out of use in a join, and the project that took over."""
    return rows("SELECT substr(name, 8), project FROM alias WHERE name > 'joined:' AND name < 'joined;'")


def keep_through_restore() -> None:
    """Settings such as `enabled: false` hang on the id."""
    for table in ("project", "alias", "clone"):
        backup.keep_rows(table)
