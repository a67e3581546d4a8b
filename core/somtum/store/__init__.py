"""One SQLite file for all projects. The only place with SQL."""
