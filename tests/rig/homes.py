"""Several people's machines that sync, driven from this one process, and the two kinds of remote between them."""

import json
import os
import shutil
import time

from click.testing import CliRunner

from somtum import config, projects
from somtum.cli.main import somtum
from somtum.features.sync import copies, exchange, links, remote
from somtum.memory import editing, write
from somtum.store import database, memories


class Home:
    """Using `project`, or any method, makes this machine the process's own."""

    def __init__(self, machine, user, root):
        self.machine, self.user, self.root = machine, user, root
        with (machine.home / ".gitconfig").open("a") as settings:
            settings.write(f"[user]\nname = {user.title()}\nemail = {user}@example.invalid\n")

    @property
    def project(self):
        os.environ.update(self.machine.environ)
        database.connect()
        return projects.at(self.root)

    def set(self, key, value, *, everywhere=False):
        project = self.project
        group, name = key.split(".")
        with config.editing(None if everywhere else project.id) as settings:
            settings.setdefault(group, {})[name] = value
        return self

    def join(self, shared, *, personal=False):
        return self.set("sync.remote", shared.url(self.user), everywhere=personal)

    def cli(self, *arguments):
        result = CliRunner().invoke(somtum, ["-C", str(self.project.root), *arguments], catch_exceptions=False)
        return json.loads(result.stdout) if "--json" in arguments else result.output

    def sync(self, *action):
        """What the last link did."""
        return self.cli("sync", *action, "-y", "--json")[-1]

    def remember(self, title, **fields):
        statement = write.Statement(**{"title": title, "origin": "typed", "by_user": True} | fields)
        return write.remember(self.project, statement).memory.id

    def get(self, id):
        return memories.get(self.project.id, id)

    def all(self):
        return memories.listed(self.project.id, deleted=None)

    def titles(self):
        return sorted(memory.title for memory in self.all() if not memory.deleted_at)

    def edit(self, id, **changes):
        editing.edit(self.project, id, **changes)

    def forget(self, id, **options):
        editing.forget(self.project, [self.get(id)], **options)

    def restore(self, id):
        editing.restore(self.project, id)

    def purge(self, id):
        self.forget(id)
        editing.purge(self.project, [self.get(id)])

    def plant(self, *rows):
        """Write rows as they are into this author's part of the remote's only space. Bytes go in as they are too."""
        buckets = {}
        for id, row in rows:
            line = row if isinstance(row, bytes) else json.dumps({"id": id} | row).encode()
            buckets.setdefault(copies.bucket(id), {})[id] = line
        with remote.alone(wait=True), exchange.connected(links.of(self.project)[-1], time.monotonic() + 60) as there:
            [space] = there.spaces()
            with there.opened(space):
                there.write(space, buckets)


class GitShare:
    def __init__(self, machine, name="memories.git"):
        self.machine, self.path = machine, machine.folder / name
        self.wipe()

    def url(self, user):
        return str(self.path)

    def git(self, *arguments):
        return self.machine.git(*arguments, cwd=self.path)

    def wipe(self):
        shutil.rmtree(self.path, ignore_errors=True)
        self.machine.git("init", "-q", "--bare", self.path)

    def text(self):
        """All that it holds now."""
        branches = self.git("for-each-ref", "--format=%(refname)").split()
        return self.git("grep", "-e", "", *branches) if branches else ""

    def go_away(self):
        self.path.rename(self.path.with_suffix(".away"))

    def come_back(self):
        self.path.with_suffix(".away").rename(self.path)

    def assert_sound(self):
        self.git("fsck", "--strict")


class PostgresShare:
    """Alice owns it. Each other user has a role of their own."""

    def __init__(self, server):
        self.server, self.database = server, server.database("alice")

    def url(self, user):
        if user != "alice":
            grant = f"GRANT USAGE ON SCHEMA somtum TO {self.server.role(user)}"
            self.sql(f"CREATE SCHEMA IF NOT EXISTS somtum; {grant}", role="alice")
        return self.server.url(self.database, user)

    def sql(self, statement, *parameters, role="admin"):
        return self.server.sql(self.database, statement, *parameters, role=role)

    def wipe(self):
        self.sql("DROP TABLE somtum.memory")

    def text(self):
        made = self.sql("SELECT 1 FROM pg_tables WHERE schemaname = 'somtum'")
        return "\n".join(" ".join(map(str, row)) for row in self.sql("SELECT * FROM somtum.memory")) if made else ""

    def go_away(self):
        self.server.crash()

    def come_back(self):
        self.server.start()

    def assert_sound(self):
        assert all(json.loads(data)["id"] == id for id, data in self.sql("SELECT id, data FROM somtum.memory"))
