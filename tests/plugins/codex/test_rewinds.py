"""What a rewind takes out of the real Codex's context is given again."""

import msgspec

from rig.sessions import iso
from rig.terminal import Terminal
from somtum import Turn, registry
from somtum.sessions.reader import Reading

FIRST, SECOND = "Invoices are numbered by year", "Thumbnails are stored as avif"
PINNED = "Never commit to main"


def rewind(terminal, prompts):
    terminal.press("\x1b", until="escagain")
    terminal.press("\x1b", until="Browsing")
    terminal.press("h" * (prompts - 1) + "\r", until="reverted")


def said(machine, answers):
    """Those of the answers that history has, and those that reading any of the session's files gives."""
    shown = machine.somtum("history", "show", machine.json("handoff")["session"]).stdout
    records = [record for path in (machine.home / ".codex").rglob("rollout-*") for record in Reading("codex", path)]
    read = {record.text for record in records if isinstance(record, Turn)}
    return [each for each in answers if each in shown], [each for each in answers if each in read]


def test_a_reworded_prompt_gets_its_memories_and_what_was_kept_is_not_repeated(codex, machine, server):
    machine.configure("history: {enabled: true}\nextraction: {enabled: false}\ninjection: {brief_tokens: 0}")
    machine.somtum("init", "--agent", "codex", "-y")
    for memory in ([FIRST], [SECOND], [PINNED, "--pin"]):
        machine.somtum("remember", *memory)
    codex.trust()
    codex.config.write_text(f'{codex.config.read_text()}\n[projects."{machine.project}"]\ntrust_level = "trusted"\n')
    answers = ["Alpha.", "Bravo.", "Charlie.", "Delta.", "Echo.", "Foxtrot."]
    steps = answers.copy()
    server.script = lambda seen: "A title" if "title" in str(seen.body.get("text")) else steps.pop(0)
    with Terminal(machine, machine.bin / "codex", "--no-daemon", "How are invoices numbered?") as terminal:
        terminal.wait_for("Alpha.*Workedfor")
        terminal.send("How are thumbnails stored", until="Bravo.*Workedfor")
        rewind(terminal, 1)
        terminal.send(" Again", until="Charlie.*Workedfor")
        terminal.send("Go ahead", until="Delta.*Workedfor")
        rewind(terminal, 1)
        terminal.send(" and say how thumbnails are stored", until="Echo.*Workedfor")
        assert said(machine, answers) == (["Alpha.", "Charlie.", "Echo."],) * 2
        rewind(terminal, 3)
        terminal.send(" Anew", until="Foxtrot.*Workedfor")
    assert said(machine, answers) == (["Foxtrot."],) * 2
    asked = [seen.text for seen in server.requests if seen.answer.text in answers]
    assert [text.count(SECOND) for text in asked] == [0, 1, 1, 1, 1, 0]
    assert [(text.count(FIRST), text.count(PINNED)) for text in asked] == [(1, 1)] * 6
    assert "Bravo." not in asked[2] and "Alpha." not in asked[5]


def test_an_older_versions_rollback_counts_only_the_messages_that_stand(tmp_path):
    turn = [{"type": "task_started"}, {"type": "user_message"}]
    back = [{"type": "thread_rolled_back", "num_turns": turns} for turns in (1, 2)]
    events = enumerate([*turn * 3, back[0], *turn, back[1]])
    lines = [{"timestamp": iso(at), "type": "event_msg", "payload": each} for at, each in events]
    (path := tmp_path / "rollout.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Go", "transcript_path": str(path)}
    assert [registry.harness("codex").event(payload).rewound for _ in range(2)] == [(2, 9), None]
