"""Only new turns are sent, and none is lost."""

import os
import sqlite3
import threading
import time

from rig.sessions import Session, answer, fact, use_server
from somtum.features.capture import receipts
from somtum.model import SessionStart
from somtum.runtime import worker
from somtum.sessions import queue
from somtum.store import ledger, memories


def titles(project):
    return sorted(memory.title for memory in memories.listed(project.id) if not memory.superseded_by)


def skips(project):
    return ledger.totals(project.id).get(("extraction", "skipped"), ledger.Total()).count


def disable(session):
    where = {"directory": session.cwd, "transcript": str(session.path)}
    queue.mark_disabled(SessionStart(agent="claude-code", session=session.id, **where))


def test_a_resumed_session_sends_only_what_is_new(machine, paid, server):
    session = Session(machine).user("about apples").pad().end(compacting=True).end()
    session.user("about pears").pad().end().end()

    first, second = (request.text for request in server.requests)
    assert "apples" in first and "pears" in second and "apples" not in second


def test_a_fork_does_not_pay_for_the_turns_that_it_copied(machine, paid, server):
    parent = Session(machine).user("about apples").pad().end()
    parent.fork().end()
    parent.fork().user("about pears").pad().end()

    assert ["apples" in request.text for request in server.requests] == [True, False]


def test_a_turn_that_was_edited_in_place_is_sent_again_alone(machine, project, server):
    use_server(machine, server, more="  min_new_tokens: 0")
    session = Session(machine).user("about apples").agent("Noted the orchard.").end()
    session.path.write_text(session.path.read_text().replace("apples", "quinces"))
    session.end()

    assert "quinces" in server.requests[1].text and "orchard" not in server.requests[1].text


def test_a_small_delta_waits_for_the_next_extraction(machine, paid, server):
    session = Session(machine).user("Always use pnpm").end(compacting=True).end(compacting=True)
    assert (server.requests, titles(paid), skips(paid)) == ([], ["Always use pnpm"], 1)

    session.pad().end()
    assert "Always use pnpm" in server.requests[0].text


def test_a_small_session_that_ends_is_read_by_local_and_keeps_no_digest(machine, paid, server):
    Session(machine).user("Always use pnpm. Now mend the zebra crossing.").end().end()

    assert (server.requests, titles(paid), skips(paid)) == ([], ["Always use pnpm"], 1)
    assert [each.state for each in receipts.sessions(paid)] == ["too_small"]
    assert "zebra" not in "".join(sqlite3.connect(machine.somtum_home / "somtum.db").iterdump())


def test_a_small_delta_before_a_compaction_is_read_when_the_session_ends_with_no_more(machine, paid):
    Session(machine).user("Always use pnpm").end(compacting=True).end()
    assert titles(paid) == ["Always use pnpm"]


def test_what_local_read_goes_with_the_next_extraction_and_is_not_doubled(machine, paid, server):
    session = Session(machine).user("Always use pnpm").end()
    server.queue.append(answer(fact("Use pnpm", "use pnpm", kind="rule")))
    session.pad().end()

    assert "USER: Always use pnpm" in server.requests[0].text
    assert titles(paid) == ["Use pnpm"]


def test_waiting_work_outlives_its_transcript(machine, project, server, cli):
    use_server(machine, server, more="budget:\n  daily_tokens: 0")
    Session(machine).user("We chose Redis").pad().end().path.unlink()
    use_server(machine, server)
    server.queue.append(answer(fact("Redis was chosen", "We chose Redis")))

    worker.run(wait=True)
    assert titles(project) == ["Redis was chosen"]


def test_a_disabled_session_is_never_extracted_not_even_through_a_fork(machine, paid, server, cli):
    private = Session(machine).user("Always use the hidden door").pad()
    disable(private)
    private.end()
    private.fork().user("about pears").pad().end()
    cli("backfill", "--again", "-y")
    cli("backfill", private.path, "--here", "-y")

    assert len(server.requests) == 2 and not any("hidden door" in request.text for request in server.requests)
    assert {each.id: each.state for each in receipts.sessions(paid)}[private.id] == "disabled"
    assert b"hidden door" not in machine.stored_bytes()


def test_a_session_that_is_disabled_while_it_waits_is_not_sent(machine, project, server):
    use_server(machine, server, more="budget:\n  daily_tokens: 0")
    disable(Session(machine).user("about apples").pad().end())
    use_server(machine, server)

    worker.run(wait=True)
    assert server.requests == []


def test_nothing_is_taken_while_extraction_is_off(machine, project):
    machine.configure("extraction:\n  enabled: false\n")
    Session(machine).user("Always use pnpm").end()
    assert b"pnpm" not in machine.stored_bytes()


def test_a_session_whose_end_hook_never_fired_is_captured_later_and_once(machine, paid, server):
    session = Session(machine).user("about apples").pad()
    session.hook("UserPromptSubmit", prompt="about apples")
    worker.run(wait=True)
    assert server.requests == [] and receipts.sessions(paid)[0].reason == "It has not ended."

    os.utime(session.path, (time.time() - 3600,) * 2)
    Session(machine).hook("SessionStart", source="startup")
    machine.wait_until_idle()
    assert len(server.requests) == 1
    session.end()
    assert len(server.requests) == 1


def test_an_end_hook_that_was_killed_before_it_woke_the_worker_loses_nothing(machine, project):
    Session(machine).user("Always use pnpm").enqueue()
    Session(machine).hook("SessionStart", source="startup")
    machine.wait_until_idle()
    assert titles(project) == ["Always use pnpm"]


def test_a_capture_waits_out_another_process_that_holds_the_write_lock(machine, project):
    holder = sqlite3.connect(machine.somtum_home / "somtum.db", check_same_thread=False)
    holder.execute("BEGIN IMMEDIATE")
    release = threading.Timer(10, holder.rollback)
    release.start()
    Session(machine).user("Always use pnpm").hook("SessionEnd", reason="other")
    assert titles(project) == []

    release.join()
    machine.wait_until_idle()
    assert titles(project) == ["Always use pnpm"]


def test_a_transcript_that_was_moved_after_the_hook_is_still_found(machine, project):
    session = Session(machine).user("Always use pnpm").enqueue()
    (elsewhere := session.path.parent.with_name("archived")).mkdir()
    session.path.rename(elsewhere / session.path.name)

    worker.run(wait=True)
    assert titles(project) == ["Always use pnpm"]


def test_reset_erases_waiting_text(machine, project, server, cli):
    use_server(machine, server, more="budget:\n  daily_tokens: 0")
    Session(machine).user("about the zebra crossing").pad().end()
    assert b"zebra" in machine.stored_bytes()

    cli("reset", "-y")
    assert b"zebra" not in machine.stored_bytes()
