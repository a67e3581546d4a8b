"""The `pi-cli` backend: one bare request through the user's own pi."""

import json
from pathlib import Path

from somtum import BackendError, Completion, NotNowError, Usage
from somtum.kit import jsonl, providers
from somtum.kit.backend import CommandBackend, Job, complaint, events
from somtum.kit.fields import mapping, string, text
from somtum_pi import transcript

_FLAGS = (
    *("--print", "--mode", "json", "--no-session", "--no-tools", "--no-extensions", "--no-skills", "--thinking", "off"),
    *("--no-prompt-templates", "--no-context-files", "--approve"),  # It approves the settings below.
    *("--extension", str(Path(__file__).with_name("one_request.js"))),
)
_SETTINGS = {"retry": {"enabled": False, "provider": {"maxRetries": 0}}, "compaction": {"enabled": False}}


class Runner(CommandBackend):
    program = "pi"
    bundled = (".local/bin/pi",)

    def run(self, job: Job) -> Completion:
        provider, model = providers.chosen(job.model, job.payer)
        if not model:  # pi would choose one, perhaps another provider's.
            raise NotNowError("pi has no default model. Name one: somtum config set extraction.model NAME")
        job.file(".pi/settings.json", json.dumps(_SETTINGS))
        arguments = [*_FLAGS, "--provider", provider, "--model", model]
        # Without an addition of ours, the user's APPEND_SYSTEM.md would be sent.
        arguments += ["--system-prompt", job.file("system.md", job.instructions), "--append-system-prompt", ""]
        variables = {"PI_OFFLINE": "1", "SOMTUM_MAX_OUTPUT": str(job.call.max_output)}
        done = job.run(*arguments, stdin=job.call.prompt, variables=variables)
        printed = events(done, jsonl.OBJECT)
        ended = (mapping(event, "message") for event in printed if event.get("type") == "message_end")
        answer = next((message for message in ended if message.get("role") == "assistant"), {})
        if not answer:
            began = any(event.get("type") == "agent_start" for event in printed)
            raise BackendError(complaint(done), None if began else Usage())
        usage = Usage(**transcript.counts(answer.get("usage")))
        if answer.get("stopReason") in ("error", "aborted"):  # It exits with 0 all the same.
            message = string(answer.get("errorMessage")) or "pi's request failed."
            raise BackendError(message, None if answer.get("content") and not usage.output else usage)
        reported = string(answer.get("responseModel") or answer.get("model"))
        return Completion(
            text=text(answer.get("content")).strip(), usage=usage if usage.total else None, model=reported
        )
