"""A made-up agent whose sessions all live in one SQLite file, and whose payloads are like no real agent's."""

import sqlite3
from contextlib import closing
from pathlib import Path

import somtum


def home():
    return Path.home() / ".ledgerbot"


def query(file, sql, *parameters):
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db:
            return db.execute(sql, parameters).fetchall()
    except sqlite3.Error:
        return []


class Ledgerbot(somtum.Harness):
    name = "ledgerbot"
    title = "Ledgerbot"

    def event(self, payload):
        where = {"agent": self.name, "session": payload["chat"], "directory": payload["in"]}
        where["transcript"] = str(home() / "chats.db" / payload["chat"])
        return somtum.PromptSubmit(**where, prompt=payload["said"]) if "said" in payload else somtum.SessionEnd(**where)

    def reply(self, event, reply):
        return {"add": reply.context}

    def transcripts(self):
        return iter(self.transcripts_in(home() / "chats.db"))

    def transcripts_in(self, file):
        return [file / chat for (chat,) in query(file, "SELECT DISTINCT chat FROM message")]

    def version(self, path):
        found = query(path.parent, "SELECT max(id), max(at) FROM message WHERE chat = ? GROUP BY chat", path.name)
        return somtum.Version(str(found[0][0]), found[0][1]) if found else None

    def describe(self, path):
        found = query(path.parent, "SELECT directory FROM message WHERE chat = ?", path.name)
        return (
            somtum.Transcript(agent=self.name, session=path.name, path=path, directory=found[0][0]) if found else None
        )

    def read(self, path, *, turns=True):
        return (each for each in self.read_from(path, None, turns=turns) if not isinstance(each, somtum.Bookmark))

    def read_from(self, path, bookmark, *, turns=True):
        sql = "SELECT id, at, text, tokens FROM message WHERE chat = ? AND id > ? ORDER BY id"
        for id, at, text, tokens in query(path.parent, sql, path.name, int(bookmark or 0)):
            if tokens:
                yield somtum.Request(key=str(id), at=at, model="gpt-5.4", input=tokens)
            if turns:
                yield somtum.Turn(key=str(id), at=at, kind="prose" if tokens else "prompt", text=text)
            bookmark = b"%d" % id
        yield somtum.Bookmark(bookmark or b"")

    def present(self):
        return home().is_dir()

    def installed(self):
        return (home() / "hook").exists()

    def install(self, setup):
        (home() / "hook").write_text(" ".join(setup.command))
        return []

    def uninstall(self, setup):
        (home() / "hook").unlink()
        return []


@somtum.hookimpl
def somtum_harnesses():
    return [Ledgerbot()]
