"""Copilot's to-dos, which the model keeps by running SQL on a table. The same SQL is run here, on a copy in memory."""

import sqlite3
from contextlib import closing

from somtum import Turn
from somtum.kit import jsonl, todos
from somtum.kit.fields import mapping, string

_TABLES = """
CREATE TABLE todos (id TEXT PRIMARY KEY, title, description, status DEFAULT 'pending', created_at, updated_at);
CREATE TABLE todo_deps (todo_id, depends_on);
"""
_MAX_STEPS = 100_000
_MAX_BYTES = 100_000


def after(turn: Turn, before: todos.Todos) -> todos.Todos:
    if (turn.tool, turn.kind) != ("sql", "call"):
        return before
    query = string(mapping(jsonl.decode(turn.text.encode(errors="replace"), jsonl.OBJECT)).get("query"))
    with closing(sqlite3.connect(":memory:")) as copy:
        copy.executescript(_TABLES)
        copy.executemany("INSERT INTO todos (id, title, status) VALUES (?, ?, ?)", todos.rows(before))
        copy.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # So it can reach no file.
        copy.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_BYTES)
        copy.set_progress_handler(lambda: True, _MAX_STEPS)
        try:
            copy.executescript(query)
            rows = copy.execute("SELECT id, title, status FROM todos ORDER BY rowid").fetchall()
        except (sqlite3.Error, ValueError):
            return before
    found: todos.Todos = {}
    for id, title, status in rows:
        found = todos.changed(found, str(id), text=string(title), status=string(status))
    return found
