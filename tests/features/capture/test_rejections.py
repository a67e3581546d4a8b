"""A receipt shows what was rejected, why a session has no memories, and a next step that works."""

import shlex
import shutil

import pytest

from rig.sessions import Session, answer, fact, use_server
from somtum.store import memories

SECRET = "ghp_" + "a1B2c3" * 6


def receipt(cli, session):
    return cli("sessions", session.id, "--json")


def follow(cli, session):
    for _, *arguments in map(shlex.split, receipt(cli, session)["next_step"].split(" && ")):
        cli(*arguments, *["-y"] * (arguments[0] == "backfill"))
    return [memory["title"] for memory in receipt(cli, session)["captured"]]


def test_a_rejected_fact_is_shown_redacted_with_its_reason(machine, paid, server, cli):
    server.queue.append(answer(fact(f"Zebras deploy with {SECRET}", f"made up {SECRET}")))
    session = Session(machine).user("hello").pad().end()
    found = receipt(cli, session)
    assert found["rejected"] == [
        {
            "cause": "no_quote",
            "reason": "Its quote is not in the session.",
            "title": "Zebras deploy with [redacted]",
            "quote": "made up [redacted]",
        }
    ]
    assert found["reason"] == "1 fact found, and rejected." and SECRET.encode() not in machine.stored_bytes()
    shown = cli("sessions", session.id)
    assert "Zebras deploy" in shown and "not in the session" in shown and "somtum remember" in shown


def test_facts_over_the_limit_are_shown(machine, project, server, cli):
    use_server(machine, server, more="  max_observations_per_session: 1")
    server.queue.append(answer(fact("Redis", "chose Redis"), fact("Caddy", "chose Caddy")))
    session = Session(machine).user("We chose Redis. We chose Caddy.").pad().end()
    assert [(each["cause"], each["title"]) for each in receipt(cli, session)["rejected"]] == [("over_limit", "Caddy")]


@pytest.mark.parametrize("erase", [("purge", "--older-than", "0s", "-y"), ("reset", "-y")])
def test_purge_and_reset_erase_rejected_text(machine, paid, server, cli, erase):
    id = cli("remember", "Deploy from the striped host", "--json")["id"]
    server.queue.append(answer(fact("Zebra is where deploys start", "the zebra host")))
    Session(machine).user("hello").pad().end()
    assert b"Zebra is where" in machine.stored_bytes()
    cli("forget", id, "-y")
    cli(*erase)
    assert b"zebra" not in machine.stored_bytes().lower()


@pytest.mark.parametrize("quote", ["Deploy from the zebra host", "a quote that was made up"])
def test_a_purged_fact_leaves_no_text_when_it_is_rejected(machine, paid, server, cli, quote):
    cli("forget", cli("remember", "Deploy from the zebra host", "--json")["id"], "-y")
    cli("purge", "--older-than", "0s", "-y")
    server.queue.append(answer(fact("Deploy from the zebra host", quote)))
    session = Session(machine).user("Deploy from the zebra host").pad().end()
    assert [(each["title"], each["quote"]) for each in receipt(cli, session)["rejected"]] == [("", "")]


def test_a_model_that_found_nothing(machine, paid, cli):
    found = receipt(cli, Session(machine).user("hello").pad().end())
    assert (found["reason"], found["next_step"]) == ("The model found nothing new to remember.", "")


def test_a_session_that_was_too_small(machine, paid, cli):
    assert "no call was made. You stated no rule" in receipt(cli, Session(machine).user("hello").end())["reason"]


def test_a_small_session_that_gave_memories_is_shown_as_captured(machine, paid, cli):
    session = Session(machine).user("Always use pnpm").end()
    shown = cli("sessions", session.id)
    assert "Captured. Its latest turns were too short for a model call" in shown and "Always use pnpm" in shown
    assert "captured" in cli("sessions") and "too small" not in (shown + cli("sessions")).lower()


def test_backfill_says_how_it_read_a_small_session(machine, paid):
    Session(machine).user("Always use pnpm")
    done = machine.somtum("backfill", "-y")
    assert "read without a model" in done.stderr and "1 new memory" in done.stdout


def test_capture_was_off(machine, project, cli):
    cli("config", "set", "extraction.enabled", "false")
    session = Session(machine).user("Always use pnpm").end()
    assert receipt(cli, session)["reason"] == "Capture is off in this project."
    assert follow(cli, session) == ["Always use pnpm"]


def test_a_session_that_is_older_than_the_five_that_backfill_takes(machine, project, cli):
    oldest, *_ = [Session(machine).user(f"Always use tool{number}") for number in range(7)]
    assert follow(cli, oldest) == ["Always use tool0"]


def test_only_local_read_it(machine, project, server, cli):
    session = Session(machine).agent("The queue needs Redis 7.").pad().end()
    found = receipt(cli, session)
    assert "No model read it" in found["reason"] and "config set extraction.backend" in found["next_step"]

    use_server(machine, server)
    server.queue.append(answer(fact("The queue needs Redis 7", "queue needs Redis 7")))
    assert follow(cli, session) == ["The queue needs Redis 7"]


def test_no_backfill_is_advised_once_the_transcript_is_gone(machine, project, cli):
    session = Session(machine).user("hello").end()
    session.path.unlink()
    found = receipt(cli, session)
    assert "transcript is gone" in found["reason"] and "backfill" not in found["next_step"]


def test_its_folder_is_gone(machine, project, cli):
    folder = machine.repository("removed")
    session = Session(machine, cwd=folder).user("Always use pnpm")
    shutil.rmtree(folder)
    assert f"Its folder, {folder}, is gone" in receipt(cli, session)["reason"]
    assert follow(cli, session) == ["Always use pnpm"] and len(memories.listed(project.id)) == 1
