"""A throwaway PostgreSQL server on loopback, which takes passwords."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import psycopg

from rig import programs
from rig.machine import wait_for

PASSWORD = "made-up/pa55@word"


class Postgres:
    def __init__(self):
        self._programs = programs.system_program("initdb", *Path("/usr/lib/postgresql").glob("*/bin")).parent
        self._folder = Path(tempfile.mkdtemp(prefix="somtum-postgres-"))
        self._options = {"cwd": self._folder, "env": {"LC_ALL": "C"}, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self._folder, "nobody")
            self._options |= {"user": "nobody"}
        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        options = ["-D", "data", "-U", "admin", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync"]
        subprocess.run([self._programs / "initdb", *options], check=True, **self._options)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._databases, self._roles = 0, set()
        self.start()

    def start(self):
        where = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen(
            [self._programs / "postgres", *where], stderr=subprocess.DEVNULL, **self._options
        )
        wait_for(self._answers)

    def _answers(self):
        assert self.process.poll() is None, "PostgreSQL did not start"
        try:
            return self.sql("postgres", "SELECT 1")
        except psycopg.OperationalError:
            return False

    def crash(self):
        """An immediate shutdown: connections are cut, and the next start recovers from the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def close(self):
        self.crash()
        shutil.rmtree(self._folder)

    def url(self, database, role="admin"):
        return f"postgresql://{role}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    def sql(self, database, statement, *parameters, role="admin"):
        with psycopg.connect(self.url(database, role), autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def role(self, name):
        if name not in self._roles:
            self._roles.add(name)
            self.sql("postgres", f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
        return name

    def database(self, owner):
        """The name of a new, empty one."""
        self._databases += 1
        name = f"memories{self._databases}"
        self.sql("postgres", f"CREATE DATABASE {name} OWNER {self.role(owner)}")
        return name
