"""Writes small transcripts with known token counts, where each agent keeps them."""

import json
import uuid
from datetime import UTC, datetime

from rig.sessions import Session, iso

NOON = datetime(2026, 6, 10, 12, tzinfo=UTC).timestamp()
SONNET = "claude-sonnet-4-5-20250929"


def counts(totals):
    return [totals[name] for name in ("requests", "input", "output", "cache_read", "cache_write")]


class Log:
    def __init__(self, path, at):
        self.path, self.at = path, at
        path.parent.mkdir(parents=True, exist_ok=True)

    def write(self, record):
        self.at += 1
        with self.path.open("a", encoding="utf-8", newline="") as stream:
            stream.write(json.dumps({"timestamp": iso(self.at)} | record, ensure_ascii=False) + "\n")
        return self


class ClaudeLog(Session):
    """A session whose id and time are known."""

    def __init__(self, machine, id="s1", *, at=NOON, **options):
        super().__init__(machine, id, at=at, model=SONNET, **options)


class CodexLog(Log):
    """In the older form, which has only running counters. Ids are UUIDv7, as Codex's are."""

    def __init__(self, machine, *, at=NOON, parent=None):
        self.id, self.total = self.new_id(at), 0
        day = machine.home / ".codex" / "sessions" / "2026" / "06" / "10"
        super().__init__(day / f"rollout-2026-06-10T12-00-00-{self.id}.jsonl", at)
        meta = {"id": self.id, "timestamp": iso(at), "cwd": str(machine.project)}
        self.write({"type": "session_meta", "payload": meta | ({"forked_from_id": parent.id} if parent else {})})
        if parent:
            self.total = parent.total
            for line in parent.path.read_text(encoding="utf-8").splitlines():
                self.write(json.loads(line) | {"timestamp": iso(at + 1)})

    @staticmethod
    def new_id(at):
        return str(uuid.UUID(f"{int(at * 1000):012x}7{uuid.uuid4().hex[13:]}"))

    def turn(self, tokens):
        turn, self.total = self.new_id(self.at), self.total + tokens
        self.write({"type": "event_msg", "payload": {"type": "task_started", "turn_id": turn}})
        self.write({"type": "turn_context", "payload": {"turn_id": turn, "model": "gpt-5.4"}})
        self.write({"type": "event_msg", "payload": {"type": "user_message", "message": "Go on."}})
        info = {
            name: {"input_tokens": count, "cached_input_tokens": 0, "output_tokens": 0, "total_tokens": count}
            for name, count in (("total_token_usage", self.total), ("last_token_usage", tokens))
        }
        for _ in range(2):  # Codex repeats its counters.
            self.write({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
        return self


class GptmeLog(Log):
    def __init__(self, machine, name="chat", *, at=NOON):
        super().__init__(machine.home / ".local/share/gptme/logs" / name / "conversation.jsonl", at)
        (self.path.parent / "config.toml").write_text(f"[chat]\nworkspace = {json.dumps(str(machine.project))}\n")

    def say(self, role, text):
        return self.write({"role": role, "content": text})

    def answer(self, input, output, text="Done."):
        usage = {"input_tokens": input, "output_tokens": output}
        metadata = {"model": "anthropic/claude-sonnet-4-5", "usage": usage}
        return self.write({"role": "assistant", "content": text, "metadata": metadata})
