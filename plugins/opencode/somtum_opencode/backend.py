"""The `opencode-cli` backend: one bare request through the user's own OpenCode."""

import json
import re

from somtum import BackendError, Completion, Usage
from somtum.kit import jsonl, providers
from somtum.kit.backend import CommandBackend, Job, complaint, events, summed
from somtum.kit.fields import mapping, string, text
from somtum.kit.jsonfile import Json
from somtum_opencode import config, transcript

_OFF = ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "AUTOUPDATE", "AUTOCOMPACT", "MODELS_FETCH", "LSP_DOWNLOAD")
_BARE = {f"OPENCODE_DISABLE_{name}": "1" for name in _OFF}
_BARE |= {"OPENCODE_DB": ":memory:", "OPENCODE_CONFIG": "", "OPENCODE_CONFIG_DIR": "", "npm_config_offline": "true"}
_FAILED = 'message="stream error"'
_REASON = re.compile(rf'{_FAILED}.*? error\.error\S*?="?(AI_APICallError: )?(.*?)"?$', re.MULTILINE)


class Runner(CommandBackend):
    program = "opencode"
    bundled = (".opencode/bin/opencode",)

    def run(self, job: Job) -> Completion:
        """Of the user's settings it gets only the provider, and so no instructions files, servers or plugins."""
        (provider, model), theirs = providers.chosen(job.model, job.payer), config.load(job.environ)
        prompt = f"{{file:{job.file('system.md', job.instructions)}}}"
        settings = {
            "enabled_providers": [provider],
            "provider": {name: entry for name, entry in mapping(theirs, "provider").items() if name == provider},
            "mcp": {name: {"enabled": False} for name in mapping(theirs, "mcp")},  # ~/.opencode is always read.
            "agent": {"somtum": {"mode": "primary", "prompt": prompt, "permission": {"*": "deny"}}},
            "share": "disabled",
            "snapshot": False,
        }
        variables = _BARE | {
            "XDG_CONFIG_HOME": str(job.folder / "config"),
            "XDG_STATE_HOME": str(job.folder / "state"),  # It may exit with a lock held, which would stall the user.
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX": str(job.call.max_output),
        }
        arguments = ["run", "--format", "json", "--pure", "--agent", "somtum", "--title", "Somtum"]
        arguments += ["--model", f"{provider}/{model}"] if model else []
        logging = ("--print-logs", "--log-level", "ERROR")
        done = job.run(*arguments, *logging, stdin=job.call.prompt, variables=variables, until=_must_stop)
        if failure := _REASON.search(done.stderr):  # A request that the API refused cost nothing.
            raise BackendError(failure[2], Usage() if failure[1] else None)
        printed = events(done, jsonl.OBJECT)
        usage = summed(transcript.counts(mapping(each, "part", "tokens")) for each in printed)
        known = None if any(map(_asks_again, printed)) else usage
        if error := next((mapping(each, "error") for each in printed if each.get("type") == "error"), None):
            raise BackendError(string(mapping(error, "data").get("message") or error.get("name")), known)
        answer = text([mapping(each, "part") for each in printed if each.get("type") == "text"]).strip()
        if known and (done.returncode or not (answer or usage.total)):
            raise BackendError(complaint(done), None if printed else Usage())
        return Completion(text=answer, usage=known if usage.total else None, model=model or None)


def _asks_again(event: Json) -> bool:
    """It does so without end, unless the server says that the answer is over."""
    reason = mapping(event, "part").get("reason")
    return event.get("type") == "step_finish" and reason in ("tool-calls", "unknown", "other")


def _must_stop(line: bytes) -> bool:
    return _FAILED.encode() in line or _asks_again(mapping(jsonl.decode(line, jsonl.OBJECT)))
