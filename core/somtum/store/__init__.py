"""One SQLite file for all projects. The only place with SQL."""

import sys


def go_without_postgres() -> None:
    """For a process that will not sync. peewee imports psycopg wherever it is installed, and that takes 100 ms."""
    sys.modules.setdefault("psycopg", None)  # type: ignore[arg-type]
