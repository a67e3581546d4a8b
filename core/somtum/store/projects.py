"""Projects, and the paths and remotes that lead to each."""

from peewee import TextField

from somtum.store import backup
from somtum.store.database import Table, execute, rows, writing


class Project(Table):
    id = TextField(primary_key=True)
    name = TextField()
    root = TextField()  # Where it was last found.


class Alias(Table):
    name = TextField(primary_key=True)
    project = TextField()
    first_commit = TextField(null=True)


def known() -> list[Project]:
    return list(Project.select().order_by(Project.name))


def lookup(alias: str) -> tuple[str, str | None] | None:
    """The project that a path or remote leads to, and the first commit that was seen there."""
    found = rows("SELECT project, first_commit FROM alias WHERE name = ?", alias)
    return found[0] if found else None


def aliases(project: str) -> list[str]:
    return [row.name for row in Alias.select().where(Alias.project == project)]


def register(id: str, name: str, root: str, names: list[str], first_commit: str | None) -> None:
    with writing():
        # What a folder was before it had a clone says nothing of what it is after that clone has gone.
        execute("DELETE FROM alias WHERE name = ?", f"clone:{root}")
        Project.replace(id=id, name=name, root=root).execute()
        for alias in names:
            Alias.replace(name=alias, project=id, first_commit=first_commit).execute()
        for table in ("project", "alias"):  # Settings such as `enabled: false` hang on the id.
            backup.keep_rows(table)


def merge(project: str, into: str) -> None:
    """Two projects turned out to be one: move every row that names the first."""
    tables = rows(
        "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table' AND c.name = 'project' AND t.sql NOT LIKE 'CREATE VIRTUAL%'"
    )
    with writing():
        for (table,) in tables:
            execute(f'UPDATE OR IGNORE "{table}" SET project = ? WHERE project = ?', into, project)
        Project.delete_by_id(project)
