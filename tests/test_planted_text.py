"""Marked text is planted in every withheld form, and must be in no request, file, export or remote."""

from rig.homes import GitShare
from rig.logs import CodexLog
from rig.sessions import Session, answer, fact, use_server
from somtum.model import SessionEnd
from somtum.sessions import queue

MARK = "zq7plant"
"""Each planted text holds it."""


def rule(name):
    return f"Never deploy to {MARK}{name} on Fridays"


def said(machine, name):
    """A session with a rule, a command and an answer, each of which would be stored somewhere."""
    session = Session(machine).user(rule(name)).ran(f"deploy {MARK}{name}", "failed " * 300, failed=True)
    return session.agent(f"I will keep away from {MARK}{name}.")


def erase_by_reset(machine):
    erased = said(machine, "reset").pad().end()
    machine.somtum("remember", rule("typed"))
    machine.somtum("reset", "--yes")
    return erased


def erase_by_purge(machine, server):
    server.queue.append(answer(fact(rule("purged"), rule("purged"), kind="rule")))
    source = Session(machine).user(rule("purged")).pad().end()
    unread = Session(machine).user("Go on").agent(f"As you said: {rule('purged')}.")
    [memory] = machine.json("list")
    machine.somtum("forget", memory["id"])
    machine.somtum("purge", "--older-than", "0d", "--yes")
    return source, unread


def switched_off(machine):
    disabled = said(machine, "disabled")
    disabled.hook("SessionStart", env={"SOMTUM_DISABLE": "1"})
    machine.somtum("config", "set", "enabled", "false")
    off = said(machine, "off")
    machine.somtum("config", "set", "enabled", "true")
    return disabled.fork(), off, off.fork()


def secret_or_private(machine):
    session = Session(machine).user(f"Remember that the password for staging is {MARK}1!")
    session.user(f"Always use the account <private>{MARK}2</private>").agent("OK.")
    session.user(f"Read <private>\n<pasted_content>{MARK}3</pasted_content>\n</private>").agent("OK.")
    session.user([{"type": "text", "text": text} for text in ("See <private>", f"{MARK}4", "</private>")])
    session.ran(f"login {MARK}2 {MARK}1!", f"error: DB_PASSWORD={MARK}5 refused " * 60, failed=True)
    machine.somtum("remember", f"The API key for prod is {MARK}6", "--body", f"<private>{MARK}7</private>")
    return session


def roll_back_in_codex(machine):
    log = CodexLog(machine, at=2e9)
    for payload in (
        {"type": "user_message", "message": rule("rollback")},
        {"type": "thread_rolled_back", "num_turns": 1},
        {"type": "user_message", "message": f"Kept in Codex. {'Go on with the next step. ' * 150}"},
    ):
        log.write({"type": "event_msg", "payload": payload})
    queue.enqueue(SessionEnd(agent="codex", session=log.id, directory=str(machine.project), transcript=str(log.path)))


def test_planted_text_is_found_nowhere(machine, project, server):
    use_server(machine, server, more="history: {enabled: true}")
    sessions = [erase_by_reset(machine), *erase_by_purge(machine, server)]
    server.requests.clear()  # Those were sent before anything was erased.
    remote = GitShare(machine)
    machine.somtum("config", "set", "sync.remote", remote.url("alice"))
    sessions += [*switched_off(machine), secret_or_private(machine), said(machine, "rewound").rewind()]
    roll_back_in_codex(machine)
    for number, session in enumerate(sessions):
        session.user(f"Kept in session {number}.").pad().end()
    machine.somtum("backfill", "--yes", machine.home / ".claude")
    machine.somtum("sync", "--yes")
    shown = [machine.somtum(*command).stdout for command in (["export", "--include-deleted"], ["handoff"])]
    found = machine.json("history", "search", "kept in session", "-k", "20")
    shown += [machine.somtum("history", "show", each["session"]).stdout for each in found]
    machine.wait_until_idle()

    sent = "\n".join(request.text for request in server.requests)
    assert all(f"Kept in session {number}." in sent for number in range(len(sessions))) and "Kept in Codex" in sent
    assert "The API key for prod" in remote.text() and len(found) >= len(sessions)
    places = {"requests": sent, "output": "".join(shown), "remote": remote.text()}
    places["files"] = machine.stored_bytes().decode(errors="replace")
    assert [name for name, text in places.items() if MARK in text] == []
