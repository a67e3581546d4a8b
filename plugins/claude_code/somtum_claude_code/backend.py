"""The `claude-cli` backend: one bare request through the user's own Claude Code."""

import json
from collections.abc import Mapping
from typing import Any

from somtum import BackendError, Completion, Payer, Settings, SomtumError
from somtum.kit import jsonfile, jsonl, programs
from somtum.kit.backend import CommandBackend, Done, Job, complaint, events, selected
from somtum.kit.fields import blocks, mapping, string, text
from somtum_claude_code import lines, paths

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

_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_TOKENS = ("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_KEY, _ENDPOINT = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
_SELECTORS = ("CLAUDE_CONFIG_DIR", _ENDPOINT, "ANTHROPIC_DEFAULT_HAIKU_MODEL", *_CLOUDS)
_CLOUD_SELECTORS = (
    *("AWS_PROFILE", "AWS_REGION", "ANTHROPIC_BEDROCK_BASE_URL", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"),
    *("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID", "ANTHROPIC_VERTEX_BASE_URL", "CLAUDE_CODE_SKIP_VERTEX_AUTH"),
    *("ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"),
)
_SETTINGS_HASH = "SOMTUM_CLAUDE_SETTINGS"


class Runner(CommandBackend):
    def payer(self, settings: Settings, environ: Mapping[str, str]) -> Payer:
        if settings.extraction.backend == self.backend.name and settings.extraction.base_url:
            environ = {**environ, _ENDPOINT: settings.extraction.base_url}
        program = programs.find("claude", "Put it there, or choose another extraction.backend.", environ)
        in_cloud, kept = selected(environ, _CLOUDS), _in_settings(environ)
        environment = selected(environ, _SELECTORS + _CLOUD_SELECTORS if in_cloud else _SELECTORS)
        own_key = in_cloud or kept.keys() - {_ENDPOINT}
        # A token is always there for Claude Code, but a subscriber may hold an API key for other work.
        keys = ("ANTHROPIC_FOUNDRY_API_KEY",) if own_key else _TOKENS if _logged_in(environ) else (*_TOKENS, _KEY)
        variable = next(iter(selected(environ, keys)), None)
        return Payer(
            auth="key" if variable or own_key else "login",
            program=program,
            endpoint=kept.get(_ENDPOINT) or environ.get(_ENDPOINT) or None,
            key_variable=variable,
            environment=environment | ({_SETTINGS_HASH: _hash(kept)} if kept else {}),
        )

    def run(self, job: Job) -> Completion:
        # Claude Code's settings outrank its environment, so an edit of them could move the bill.
        if job.payer.environment.get(_SETTINGS_HASH, "") != _hash(_in_settings(job.environ)):
            advice = "To use it, set extraction.backend again."
            raise SomtumError(f"Claude Code's settings now name another key or endpoint. {advice}")
        variables = _VARIABLES | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(job.call.max_output)}
        arguments = [*_FLAGS, "--system-prompt", job.call.system, "--settings", json.dumps({"env": variables})]
        arguments += ["--model", job.model] if job.model else []
        arguments += ["--json-schema", json.dumps(job.call.schema)] if job.call.schema else []
        return _completion(job.run(*arguments, stdin=_HEADER + job.call.prompt, variables=variables))


def _in_settings(environ: Mapping[str, str]) -> dict[str, Any]:
    settings = jsonfile.load(paths.settings(environ))
    found: dict[str, Any] = mapping(settings, "env") | {"apiKeyHelper": settings.get("apiKeyHelper")}
    return selected(found, (_KEY, _ENDPOINT, *_TOKENS, *_CLOUDS, "apiKeyHelper"))


def _hash(kept: dict[str, Any]) -> str:
    return jsonl.identity(*kept.items())[:8] if kept else ""


def _logged_in(environ: Mapping[str, str]) -> bool:
    """Only whether there is a login is looked at. On macOS it is in the keychain, and the account is on file."""
    account = jsonfile.load(paths.state(environ)).get("oauthAccount")
    # That file may hold MCP servers' logins alone.
    return bool(account) or "claudeAiOauth" in jsonfile.load(paths.folder(environ) / ".credentials.json")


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
        raise BackendError(notice, usage if usage.total or refused else None)
    return Completion(text=answer, usage=usage if usage.total else None, model=string(answers[0].get("model")) or None)
