"""The `claude-cli` backend: one bare request through the user's own Claude Code."""

import json
import subprocess
from collections.abc import Mapping
from typing import Any

import msgspec

from somtum import BackendError, Call, Completion, Payer, SomtumError, Usage
from somtum.kit import calling, jsonl, processes
from somtum_claude_code import account, counts
from somtum_claude_code.lines import blocks, mapping, string, text

_FLAGS = (
    *("-p", "--safe-mode", "--strict-mcp-config", "--no-session-persistence", "--setting-sources", "user"),
    *("--tools", "", "--effort", "low", "--output-format", "stream-json", "--verbose"),
    # Claude Code sends the whole input up to three more times after a cut-off or empty answer, whatever
    # --max-turns says. A budget that any request exceeds ends the run after one, and the stream has its answer.
    *("--max-turns", "1", "--max-budget-usd", "0.000000001"),
)
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an @path in the text would send that file.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "DISABLE_PROMPT_CACHING": "1",  # Nothing reads this input again, and a cache write costs more.
    "MAX_THINKING_TOKENS": "0",
}
_HEADER = "Input:\n"  # Text that starts with a slash would run as a command.
_EVENT = msgspec.json.Decoder(dict[str, Any])


def complete(call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
    _require_same_account(payer, environ)
    variables = _VARIABLES | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(call.max_output)}
    command = [payer.program or "claude", *_FLAGS, "--system-prompt", call.system]
    command += ["--settings", json.dumps({"env": variables})]  # The user's own settings outrank the environment.
    command += ["--model", model] if model else []
    command += ["--json-schema", json.dumps(call.schema)] if call.schema else []
    with calling.in_empty_folder("claude") as folder:
        stdin, environ = _HEADER + call.prompt, {**environ, **variables}
        done = processes.run(command, stdin=stdin, timeout=call.timeout, environ=environ, directory=folder)
    return _completion(done)


def _require_same_account(payer: Payer, environ: Mapping[str, str]) -> None:
    try:
        changed = account.changed(payer, environ)
    except SomtumError as error:
        raise BackendError(str(error), Usage()) from None
    if changed:
        raise BackendError(
            "Claude Code's settings now name another key or endpoint. To use it, set extraction.backend again.", Usage()
        )


def _completion(done: subprocess.CompletedProcess[str]) -> Completion:
    events = [event for line in done.stdout.split("\n") if (event := jsonl.decode(line.encode(), _EVENT))]
    result = next((event for event in events if event.get("type") == "result"), None)
    if result is None:
        if "unknown option" in done.stderr:
            raise BackendError("This Claude Code is too old to extract with. Update it: claude update", Usage())
        raise BackendError(done.stderr.strip() or done.stdout.strip() or f"claude exited with {done.returncode}.")
    usage = counts.of_models(result.get("modelUsage"))
    messages = [mapping(event.get("message")) for event in events if event.get("type") == "assistant"]
    answers = [message for message in messages if message.get("model") != "<synthetic>"]
    content = [block for message in answers for block in blocks(message.get("content"))]
    structured = [json.dumps(block.get("input"), ensure_ascii=False) for block in content if "input" in block]
    answer = structured[-1] if structured else text(content)
    if not answer or len(answers) < len(messages):
        notice = string(result.get("result")) or "claude gave an empty answer."
        refused = result.get("api_error_status") or "/login" in notice
        raise BackendError(notice, usage if usage.total or refused else None)
    return Completion(text=answer, usage=usage if usage.total else None, model=string(answers[0].get("model")) or None)
