"""One reader, which goes on from where it stopped."""

from unittest import mock

import pytest

from rig.programs import REPOSITORY
from rig.sessions import Session
from somtum import Bookmark, Request, Turn, registry
from somtum.sessions import counting
from somtum.sessions.reader import Reading
from somtum.store import database, memories, stored_sessions

ROLLOUTS = sorted((REPOSITORY / "tests/plugins/codex/rollouts").glob("*.jsonl"))


def texts(reading):
    return [each.text for each in reading if isinstance(each, Turn)]


def bookmarked(session):
    first = Reading("claude-code", session.path)
    list(first)
    return first.bookmark


def test_a_transcript_that_only_grew_is_read_from_the_bookmark(machine):
    session = Session(machine).user("one").agent("two")
    bookmark = bookmarked(session)
    assert texts(Reading("claude-code", session.user("three").path, bookmark)) == ["three"]


@pytest.mark.parametrize(("new", "more"), [("uno", []), ("first", ["three"]), ("1", ["three"])])
def test_one_that_was_rewritten_is_read_whole(machine, new, more):
    session = Session(machine).user("one").agent("two")
    bookmark = bookmarked(session)
    session.path.write_text(session.path.read_text().replace('"one"', f'"{new}"'))
    for text in more:
        session.user(text)
    assert texts(Reading("claude-code", session.path, bookmark)) == [new, "two", *more]


def test_a_line_that_was_half_written_is_read_once_it_is_whole(machine):
    session = Session(machine).user("one").user("two")
    whole = session.path.read_bytes()
    session.path.write_bytes(whole[:-20])
    bookmark = bookmarked(session)
    session.path.write_bytes(whole)
    assert "two" in texts(Reading("claude-code", session.path, bookmark))


def test_a_result_keeps_its_call_across_readings_and_the_bookmark_holds_no_text(machine):
    session = Session(machine).user("one")
    bookmark = bookmarked(session)
    session.answer(1, 1, content=[{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make secret"}}])
    second = Reading("claude-code", session.path, bookmark)
    list(second)
    session.line("user", message={"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t"}]})
    assert list(Reading("claude-code", session.path, second.bookmark))[-1].command == "make secret"
    assert b"secret" not in second.bookmark


@pytest.mark.parametrize("turns", [True, False])
@pytest.mark.parametrize("rollout", ROLLOUTS, ids=lambda path: path.stem)
def test_a_rollout_read_at_every_line_gives_what_one_reading_does(tmp_path, rollout, turns):
    harness, path = registry.harness("codex"), tmp_path / rollout.name
    bookmark, seen = None, []
    for line in rollout.read_bytes().splitlines(keepends=True):
        with path.open("ab") as stream:
            stream.write(line)
        records = list(harness.read_from(path, bookmark, turns=turns))
        bookmark = next((each.data for each in records if isinstance(each, Bookmark)), None)
        seen += records
    whole = list(harness.read(path, turns=turns))

    def requests(records):
        return {each.key: (each.total, each.inherited) for each in records if isinstance(each, Request)}

    assert requests(seen) == requests(whole)
    assert {each for each in whole if isinstance(each, Turn)} <= {each for each in seen if isinstance(each, Turn)}


def test_a_session_that_ends_is_parsed_once_for_all_features(machine, project):
    machine.configure("file_gating:\n  enabled: true\n")
    harness = registry.harness("claude-code")
    with mock.patch.object(harness, "read_from", wraps=harness.read_from) as read:
        Session(machine).user("Always use pnpm").read("README.md", "# project").agent("Done.").end()
    assert [call.kwargs.get("turns", True) for call in read.call_args_list] == [True, False]
    assert len(memories.listed(project.id)) == 1


def test_capture_and_counting_keep_their_bookmarks(machine, project):
    session = Session(machine).user("Always use pnpm").agent("Done.").end()
    assert stored_sessions.get(project.id, "claude-code", session.id).bookmark
    harness = registry.harness("claude-code")
    session.agent("More.")
    with mock.patch.object(harness, "read_from", wraps=harness.read_from) as read:
        counting.scan()
    assert read.call_args.args[1] and database.rows("SELECT count(*) FROM usage_request") == [(2,)]
