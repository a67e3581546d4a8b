"""The `claude-cli` backend: one bare request through the user's own Claude Code."""

import json
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from somtum import BackendError, Completion, NotNowError, Payer, Route, Settings, SomtumError
from somtum.kit import jsonfile, jsonl
from somtum.kit.backend import EDITORS, CommandBackend, Done, Job, complaint, events
from somtum.kit.fields import blocks, count, mapping, string, text
from somtum.kit.routes import selected
from somtum_claude_code import lines, paths, route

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

_SETTINGS_HASH = "SOMTUM_CLAUDE_SETTINGS"
_IN_SETTINGS = (
    *(route.KEY, route.ENDPOINT, "ANTHROPIC_AUTH_TOKEN", route.LOGIN_TOKEN),
    *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "apiKeyHelper"),
)
_APP = ("Library/Application Support/Claude", "AppData/Roaming/Claude", ".config/Claude")


class Runner(CommandBackend):
    program = "claude"
    bundled = (
        *(".local/bin/claude", ".local/bin/claude.exe", ".claude/local/claude"),
        *(f"{editor}/anthropic.claude-code-*/resources/native-binary/claude*" for editor in EDITORS),
        *(f"{app}/claude-code/*/{name}" for app in _APP for name in ("claude*", "claude.app/Contents/MacOS/claude")),
    )

    def route(self, settings: Settings, environ: Mapping[str, str]) -> Route:
        if settings.extraction.backend == self.backend.name and settings.extraction.base_url:
            environ = {**environ, route.ENDPOINT: settings.extraction.base_url}
        spare = route.key_is_spare(environ) or environ.get(route.LOGIN_TOKEN)
        return route.route({name: each for name, each in environ.items() if not (spare and name == route.KEY)}, None)

    def payer_on(self, on: Route, environ: Mapping[str, str]) -> Payer:
        payer = super().payer_on(on, environ)
        if on.account == "login" and environ.get(route.LOGIN_TOKEN):  # It outranks the login, and no hook sees it.
            payer = replace(payer, auth="key", key_variable=route.LOGIN_TOKEN)
        kept = _settings_hash(payer.environment)
        return replace(payer, environment=payer.environment | ({_SETTINGS_HASH: kept} if kept else {}))

    def run(self, job: Job) -> Completion:
        # Claude Code's settings outrank its environment, so an edit of them could move the bill.
        if job.payer.environment.get(_SETTINGS_HASH, "") != _settings_hash(job.environ):
            raise NotNowError("Claude Code's settings now name another key or endpoint.")
        variables = _VARIABLES | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(job.call.max_output)}
        arguments = [*_FLAGS, "--system-prompt-file", job.file("system.md", job.call.system)]
        arguments += ["--settings", job.file("settings.json", json.dumps({"env": variables}))]
        arguments += ["--model", job.model] if job.model else []
        arguments += ["--json-schema", json.dumps(job.call.schema)] if job.call.schema else []
        return _completion(job.run(*arguments, stdin=_HEADER + job.call.prompt, variables=variables))


def _settings_hash(environ: Mapping[str, str]) -> str:
    settings = jsonfile.load(paths.settings(environ))
    found: dict[str, Any] = mapping(settings, "env") | {"apiKeyHelper": settings.get("apiKeyHelper")}
    kept = selected(found, _IN_SETTINGS)
    return jsonl.identity(*kept.items())[:8] if kept else ""


def _completion(done: Done) -> Completion:
    printed = events(done, jsonl.OBJECT)
    result = next((event for event in printed if event.get("type") == "result"), None)
    if result is None:
        if "unknown option" in done.stderr:
            raise SomtumError("This Claude Code is too old to extract with. Update it: claude update")
        raise BackendError(complaint(done))
    usage = lines.total_usage(result.get("modelUsage"))
    messages = [mapping(event, "message") for event in printed if event.get("type") == "assistant"]
    answers = [message for message in messages if message.get("model") != "<synthetic>"]
    content = [block for message in answers for block in blocks(message.get("content"))]
    structured = [json.dumps(block.get("input"), ensure_ascii=False) for block in content if "input" in block]
    answer = structured[-1] if structured else text(content)
    if not answer or len(answers) < len(messages):
        notice = string(result.get("result")) or "claude gave an empty answer."
        refused = result.get("api_error_status") or "/login" in notice
        limits = (mapping(event, "rate_limit_info") for event in printed)
        resets_at = max((count(each.get("resetsAt")) for each in limits if each.get("status") == "rejected"), default=0)
        raise BackendError(notice, usage if usage.total or refused else None, resets_at or None)
    return Completion(text=answer, usage=usage if usage.total else None, model=string(answers[0].get("model")) or None)
