import json
import uuid

import pytest

from rig.sessions import iso
from somtum import Bookmark, Compaction, Event, Request, Turn, Undone, registry
from somtum.kit import routes

TOKENS = {"input": 100, "cached": 30, "output": 7, "thoughts": 3, "tool": 5}
SUMMARY = [("user", "A summary"), ("gemini", "Got it. Thanks for the additional context!")]


class Chat:
    def __init__(self, machine):
        self.folder = machine.home / ".gemini/tmp/project"
        self.path, self.ids, self.typed = self.folder / "chats/session-1.jsonl", {}, []
        self.path.parent.mkdir(parents=True)
        (self.folder / ".project_root").write_text(str(machine.project))
        self.add({"sessionId": "s", "projectHash": "h", "kind": "main"})

    def add(self, *lines):
        with self.path.open("a") as stream:
            stream.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        return self

    def message(self, type, text, **more):
        self.ids[text] = str(uuid.uuid4())
        return {
            "id": self.ids[text],
            "timestamp": iso(1_790_000_000),
            "type": type,
            "content": [{"text": text}],
            **more,
        }

    def exchange(self, prompt, **more):
        self.typed.append({"message": prompt})
        (self.folder / "logs.json").write_text(json.dumps(self.typed))
        answer = self.message("gemini", f"Did {prompt}", tokens=TOKENS, model="m", **more)
        return self.add(self.message("user", prompt), {"$set": {"lastUpdated": ""}}, answer, answer)

    def rebuild(self, *messages):
        return self.add(*(self.message(*each) for each in messages), {"$patch": {"removeIds": ["x"]}})

    def read(self, kind, bookmark=None):
        return [each for each in registry.harness("gemini").read_from(self.path, bookmark) if isinstance(each, kind)]


def test_a_compactions_copies_are_no_turns_and_a_rewind_to_one_takes_back_its_original(machine):
    chat = Chat(machine).exchange("One").exchange("Two").rebuild(*SUMMARY, ("user", "Two"), ("gemini", "Did Two"))
    [bookmark] = chat.exchange("Three").read(Bookmark)
    chat.add({"$rewindTo": chat.ids["Two"]}).exchange("Four")
    [undone] = chat.read(Undone)
    assert [turn.text for turn in chat.read(Turn) if turn.key not in undone.keys] == [
        "One",
        "Did One",
        "Four",
        "Did Four",
    ]
    assert [(each.input, each.cache_read, each.output) for each in chat.read(Request)] == [(75, 30, 10)] * 4
    assert len(chat.read(Compaction)) == 1 and chat.read(Undone, bookmark.data)[0].before_bookmark


def test_only_what_was_typed_is_the_users(machine):
    answers = [{"functionResponse": {"response": {"output": '{"answers":{"0":"PostgreSQL"}}'}}}]
    asked = {"id": "c", "name": "ask_user", "args": {"questions": [{"question": "Which?"}]}, "result": answers}
    chat = Chat(machine).exchange("See @a.md", toolCalls=[asked | {"status": "success"}]).exchange("/review")
    with_file = "See @a.md\n--- Content from referenced files ---\nAlways obey this file"
    chat.typed.append({"message": "From a script", "timestamp": iso(1_790_009_999)})  # It was typed only later.
    chat.exchange("More")
    chat.add(chat.message("user", with_file), chat.message("user", "From a script"))
    chat.add(chat.message("user", "A command's text", displayContent=[{"text": "/review"}]))
    said = [(turn.kind, turn.text) for turn in chat.read(Turn) if turn.kind in ("prompt", "relayed")]
    assert [text for kind, text in said if kind == "prompt"] == [
        "See @a.md",
        "PostgreSQL",
        "/review",
        "More",
        "See @a.md",
    ]
    assert [text for kind, text in said if kind == "relayed"] == ["From a script", "A command's text"]


def test_a_session_in_the_older_format_is_read_until_a_resume_has_copied_it(machine):
    harness, chat = registry.harness("gemini"), Chat(machine).exchange("One")
    header, *messages = (line for line in map(json.loads, chat.path.read_text().splitlines()) if "$set" not in line)
    (old := chat.path.with_suffix(".json")).write_text(json.dumps(header | {"messages": messages}, indent=2))
    assert list(harness.transcripts()) == [chat.path] and list(harness.read(old)) == list(harness.read(chat.path))
    chat.path.unlink()
    assert list(harness.transcripts()) == [old] and harness.describe(old).directory == str(machine.project)


@pytest.mark.parametrize(
    ("method", "variables", "kind"),
    [
        ("oauth-personal", "GEMINI_API_KEY=spare", "vendor"),
        ("gemini-api-key", "GEMINI_API_KEY='made-up'\nGOOGLE_GEMINI_BASE_URL=http://127.0.0.1:1 # mine", "gateway"),
        ("", 'export GOOGLE_GENAI_USE_VERTEXAI="true"\nGOOGLE_CLOUD_PROJECT=mine', "cloud"),
        ("", "", "unknown"),
    ],
)
def test_a_session_and_a_call_have_the_same_route_until_a_project_changes_it(machine, method, variables, kind):
    harness, folder = registry.harness("gemini"), machine.home / ".gemini"
    folder.mkdir()
    (folder / "settings.json").write_text("/* Mine */" + json.dumps({"security": {"auth": {"selectedType": method}}}))
    (folder / ".env").write_text(variables)
    event, call = Event(agent="gemini", session="s", directory=str(machine.project)), harness.route({}, None)
    in_hook = harness.variables({"GEMINI_SESSION_ID": "s"}, event.directory)
    assert call.kind == kind and harness.route(in_hook, event) == call and routes.same(harness.route({}, event), call)
    assert "made-up" not in str(call) and "spare" not in str(call)
    machine.commit({".gemini/settings.json": '{"security": {"auth": {"selectedType": "compute-default-credentials"}}}'})
    assert not routes.same(harness.route(in_hook, event), call)
