"""What was said while Somtum was off, or was erased, stays so."""

import errno
import time
from unittest import mock

import pytest

from rig.logs import CodexLog
from rig.machine import InProcess
from rig.sessions import Session, answer, fact, use_server
from somtum import Event, Turn
from somtum.memory import editing, write
from somtum.sessions import erasing, queue
from somtum.sessions.reader import Reading
from somtum.store import memories, withheld

RULE = "Never deploy to Heron on Fridays"


@pytest.fixture(autouse=True)
def _paid(machine, project, server):
    use_server(machine, server)


def sent(server):
    return "\n".join(request.text for request in server.requests)


def switch(machine, value, *options):
    machine.somtum("config", "set", "enabled", value, *options)


@pytest.mark.parametrize("options", [(), ("--global",)])
@pytest.mark.parametrize("ends", [True, False])
def test_only_what_was_said_while_off_is_withheld(machine, server, options, ends):
    session = Session(machine).user("Before it").agent("OK.")
    switch(machine, "false", *options)
    session.user(RULE).ran("deploy heron")
    if ends:
        session.end()
    switch(machine, "true", *options)
    session.agent("So, never Heron.").user("After it").pad().end()
    machine.somtum("backfill", "--again", "--yes")
    assert "Before it" in sent(server) and "After it" in sent(server) and "heron" not in sent(server).lower()
    assert b"heron" not in machine.stored_bytes().lower()


@pytest.mark.parametrize("at", [None, 1e9], ids=["right clock", "wrong clock"])
def test_a_switch_made_in_the_file_counts_too(machine, server, at):
    use_server(machine, server, more="enabled: false")
    session = Session(machine, at=at).user(RULE).agent("OK.").end()
    time.sleep(0.02)  # A file's time is coarser than the clock.
    use_server(machine, server)
    session.fork().user("After it").pad().end()
    assert "After it" in sent(server) and RULE not in sent(server)


def test_a_fork_that_gives_its_copies_new_times_does_not_bring_them_back(machine, project):
    log = CodexLog(machine)
    withheld.switch(project.id, "off", log.at, off=True)
    log.turn(10)
    withheld.switch(project.id, "off", log.at + 1, off=False)
    queue.mark_open(Event(agent="codex", session=log.id, directory=str(machine.project), transcript=str(log.path)))
    fork = CodexLog(machine, at=time.time() + 9, parent=log)
    erasing.exclude_said_while_off(project)
    assert not [each for each in Reading("codex", fork.path, project=project.id) if isinstance(each, Turn)]
    assert [each for each in Reading("codex", fork.path) if isinstance(each, Turn)]


@pytest.mark.parametrize("failing", [["write_bytes"], ["write_bytes", "touch"]], ids=["no blocks", "no inodes"])
def test_a_session_is_marked_disabled_on_a_full_disk(machine, server, monkeypatch, failing):
    Session(machine).end()
    session, full = Session(machine).user(RULE).pad(), mock.Mock(side_effect=OSError(errno.ENOSPC, "No space"))
    with monkeypatch.context() as patch:
        patch.setenv("SOMTUM_DISABLE", "1")
        patch.setattr("somtum.kit.files.write_atomically", full)
        if "touch" in failing:
            patch.setattr("pathlib.Path.touch", full)
        InProcess(machine).hook("SessionStart", session=session.id, transcript_path=str(session.path))
    session.fork().user("In the fork").pad()
    machine.somtum("backfill", "--yes")
    assert "In the fork" in sent(server) and RULE not in sent(server)
    assert [event.session for event in queue.disabled()] == [session.id]


def purge(project):
    editing.forget(project, memories.listed(project.id))
    editing.purge(project, editing.purgeable(project, time.time()))


def test_purge_erases_waiting_turns_and_those_not_yet_read(machine, project, server):
    server.queue.append(answer(fact("No Friday deploys to Heron", RULE)))
    source = Session(machine).user(f"{RULE}.").pad().end()
    [memory] = memories.listed(project.id)
    assert memory.title == "No Friday deploys to Heron"
    use_server(machine, server, more="budget: {daily_tokens: 1}")
    waiting = Session(machine).user("never deploy  to heron, on fridays!").agent("OK.").user("Use pnpm").pad().end()
    unread = Session(machine).user("Go").agent("Noted: **no Friday deploys** to Heron.").pad()
    purge(project)
    assert b"heron" not in machine.stored_bytes().lower()
    use_server(machine, server)
    server.requests.clear()
    for session in (source, waiting, unread, source.fork()):
        session.pad().end()
    machine.somtum("backfill", "--again", "--yes")
    assert "Use pnpm" in sent(server) and "heron" not in sent(server).lower()
    assert b"heron" not in machine.stored_bytes().lower()


def test_purge_reaches_cached_answers_usage_labels_and_other_projects(machine, project):
    other = machine.repository("other")
    write.remember(project, write.Statement(title=RULE, origin="typed", by_user=True, everywhere=True))
    session = Session(machine, cwd=other).user("What does README.md say about this project?").read("README.md", "x")
    session.agent(f"It says: {RULE}.").user("Go").ran(f"echo {'x' * 45} {RULE}", "y " * 900).pad().end()
    assert machine.json("cache", "list", cwd=other)
    machine.somtum("forget", memories.listed(project.id)[0].id)
    assert "Paraphrases" in machine.somtum("purge", "--older-than", "0d", "--yes").stdout
    assert b"Heron" not in machine.stored_bytes()


def test_purge_erases_the_quote_of_another_memory_from_the_same_sentence(machine, project, server):
    said = f"{RULE}, and the build cache is in /var/cache/shop"
    server.queue.append(answer(fact(RULE, RULE), fact("The build cache is in /var/cache/shop", said)))
    Session(machine).user(said).pad().end()
    editing.forget(project, [each for each in memories.listed(project.id) if each.title == RULE])
    editing.purge(project, editing.purgeable(project, time.time()))
    assert len(memories.listed(project.id)) == 1 and b"Heron" not in machine.stored_bytes()


def test_after_a_reset_only_new_turns_are_read_unless_the_user_asks_again(machine, project, server):
    ended = Session(machine).user(RULE).ran("deploy heron", "y " * 900).pad().end()
    still_open = Session(machine).user("Heron is the old host").pad()
    editing.reset(project)
    server.requests.clear()
    ended.user("After it").pad().end()
    still_open.end()
    machine.somtum("backfill", "--yes")
    assert "After it" in sent(server) and "heron" not in sent(server).lower()
    assert b"heron" not in machine.stored_bytes().lower()
    machine.somtum("backfill", "--again", "--yes")
    assert RULE in sent(server)


@pytest.mark.parametrize("scope", [(), ("--global",)])
def test_what_was_said_while_extraction_was_off_is_sent_only_on_request(machine, project, server, scope):
    use_server(machine, server)
    machine.somtum("config", "set", "extraction.enabled", "false", *scope)
    session = Session(machine).user("about the zebra").pad().end()
    machine.somtum("config", "set", "extraction.enabled", "true", *scope)
    session.user("about the yak").pad().end()
    assert [("zebra" in seen.text, "yak" in seen.text) for seen in server.requests] == [(False, True)]
    machine.somtum("backfill", session.path, "--again", "--yes")
    assert "zebra" in server.requests[-1].text
