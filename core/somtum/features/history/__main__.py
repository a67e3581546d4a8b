"""The second process of `indexing.run_all`. It takes a project's folder, or nothing for all projects."""

import os
import sys

from somtum import store

if __name__ == "__main__":
    parent = os.getppid()
    store.go_without_postgres()
    from somtum import projects
    from somtum.features.history import indexing
    from somtum.store import database

    database.connect()
    for _ in indexing.run(indexing.due(projects.at(sys.argv[1]) if sys.argv[1:] else None)):
        if os.getppid() != parent:
            break
