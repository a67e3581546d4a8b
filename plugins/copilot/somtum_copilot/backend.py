"""The `copilot-cli` backend: a bare request through the user's own Copilot."""

import json
import re
from collections import defaultdict

from somtum import BackendError, Completion, Route
from somtum.kit import jsonfile, jsonl
from somtum.kit.backend import CommandBackend, Job, events, summed
from somtum.kit.fields import count, mapping, string
from somtum_copilot import transcript
from somtum_copilot.harness import folder

_FLAGS = (
    *("--output-format=json", "--stream=on", "--no-custom-instructions", "--disable-builtin-mcps", "--no-ask-user"),
    "--no-auto-update",
    *("--no-remote-export", "--disable-client-telemetry", "--available-tools=none"),  # An empty list means all.
)
_BYTES_PER_TOKEN = 3
_OF_THE_LOGIN = re.compile("logged|token|auth", re.IGNORECASE)


class Runner(CommandBackend):
    program = "copilot"
    bundled = (".local/bin/copilot",)

    def model_on(self, route: Route) -> str | None:
        """A provider of the user's own may serve no model but theirs."""
        return route.options.get("COPILOT_MODEL") or route.options.get("COPILOT_PROVIDER_MODEL_ID")

    def run(self, job: Job) -> Completion:
        """A home with nothing but the login has no hooks, servers or plugins, and the session goes with it."""
        config = jsonfile.load(folder(job.environ) / "config.json", comments=True)
        job.file("home/config.json", json.dumps({key: config[key] for key in filter(_OF_THE_LOGIN.search, config)}))
        job.file("home/settings.json", json.dumps({"disableAllHooks": True}))
        report = job.folder / "usage.json"
        variables = {
            "COPILOT_HOME": str(job.folder / "home"),
            "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS": str(job.call.max_output),
        }
        arguments = [*_FLAGS, "--usage-output-file", str(report), *(["--model", job.model] if job.model else [])]
        watch = _Watch(job.call.max_output * self.backend.max_requests)
        prompt = f"{job.instructions}\n\n{job.call.prompt}"
        done = job.run(*arguments, stdin=prompt, variables=variables, until=watch.must_stop)
        printed: defaultdict[str, list[jsonfile.Json]] = defaultdict(list)
        for event in events(done, jsonl.OBJECT):
            printed[string(event.get("type"))].append(mapping(event, "data"))
        answer = "".join(string(each.get("deltaContent")) for each in printed["assistant.message_delta"]).strip()
        models = mapping(jsonfile.load(report), "modelMetrics")
        usage = summed(transcript.usage(mapping(each, "usage")) for each in models.values())
        if answer and not done.returncode:
            return Completion(text=answer, usage=usage if usage.total else None, model=next(iter(models), None))
        failures = [*printed["model.call_failure"], *printed["session.error"]]
        message = next((string(each.get("errorMessage") or each.get("message")) for each in reversed(failures)), "")
        refused = not answer and len(printed["model.call_start"]) <= len(printed["model.call_failure"])
        raise BackendError(
            message or watch.reason or done.stderr.strip() or "Copilot gave no answer.",
            usage if refused or (usage.total and not watch.reason) else None,
        )


class _Watch:
    """Copilot has no setting against retries, and none that caps an answer of GitHub's models."""

    def __init__(self, max_output: int) -> None:
        self._bytes_left, self.reason = max_output * _BYTES_PER_TOKEN, ""

    def must_stop(self, line: bytes) -> bool:
        event = mapping(jsonl.decode(line, jsonl.OBJECT))
        kind, data = event.get("type"), mapping(event, "data")
        self._bytes_left -= len(string(data.get("deltaContent")).encode(errors="replace"))
        status = count(data.get("statusCode"))
        # After these it gives up, or asks in another way, and neither costs anything.
        harmless = (400 <= status < 500 and status != 429) or data.get("transport") == "websocket"
        if kind == "model.call_failure" and not harmless:
            self.reason = "Copilot's request failed."
        elif data.get("toolRequests"):
            self.reason = "The model called a tool instead of answering."
        elif self._bytes_left < 0:
            self.reason = "The answer was too long."
        return bool(self.reason)
