"""The `codex-cli` backend: one model call through `codex exec`, stripped of all that it can do without."""

import json
import re
import subprocess
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum import BackendError, Completion, NotNowError, Payer, Route, Settings, SomtumError, Usage
from somtum.kit import jsonl, processes, tomlfile
from somtum.kit.backend import EDITORS, CommandBackend, Done, Job, complaint, events
from somtum.kit.fields import mapping
from somtum_codex import route
from somtum_codex.lines import Item, Tokens
from somtum_codex.route import CodexSettings

_FLAGS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
_FEATURES_OFF = (
    *("hooks", "shell_tool", "unified_exec", "view_image", "goals", "sleep_tool", "apps", "plugins", "memories"),
    *("image_generation", "tool_suggest", "shell_snapshot", "fast_mode", "unbounded_connection_retries"),
)
_OFF = (
    *("agents.enabled", "skills.include_instructions", "tools.experimental_request_user_input.enabled"),
    *("include_permissions_instructions", "include_environment_context", "include_apps_instructions"),
    *("include_collaboration_mode_instructions", *(f"features.{name}" for name in _FEATURES_OFF)),
)
_SETTINGS = dict.fromkeys(_OFF, "false") | {
    "approval_policy": '"never"',
    "developer_instructions": '""',
    "model_reasoning_effort": '"low"',
    "notify": "[]",
    "project_doc_max_bytes": "0",
    "web_search": '"disabled"',
}
_UNKNOWN_KEY = re.compile(r"(?:unknown configuration field|invalid type: .*\sin) `([^`]+)`")
_REFUSAL = re.compile(r"status:? 4\d\d|usage limit|not logged in|log ?in again|Missing environment variable", re.I)

_NO_SUCH_MODEL = re.compile(
    r"DeploymentNotFound|model_not_found|(?:model|deployment).{0,80}(?:not exist|not found)", re.I
)

_MARK = "SOMTUM_CODEX_ACCOUNT"
_LOGIN_SECONDS = 20


class _Event(Struct, frozen=True):
    type: str = ""
    item: Item | None = None
    usage: Tokens | None = None
    message: Any = None


_EVENT = msgspec.json.Decoder(_Event)


def _mark(settings: CodexSettings, login: str) -> str:
    """Of what Codex's own settings and login say. They outrank the environment, so an edit could move the bill."""
    endpoint = settings.provider.get("base_url") or settings.values.get("openai_base_url")
    return jsonl.identity(settings.provider_name, endpoint, settings.provider.get("env_key"), "API key" in login)[:8]


def _login(codex: str, environ: Mapping[str, str], timeout: float = _LOGIN_SECONDS) -> str:
    """Codex's sentence on how it is logged in, or nothing. Its credentials are never opened."""
    if not CodexSettings(environ).uses_login:
        return ""
    keyless = {name: value for name, value in environ.items() if name != route.KEY}
    try:
        done = processes.run([codex, "login", "status"], environ=keyless, timeout=timeout)
    except (OSError, subprocess.TimeoutExpired):
        raise SomtumError(f"{codex} does not say how it is logged in. Try: codex login status") from None
    return "" if done.returncode else done.stdout + done.stderr


def _own_model(settings: CodexSettings, environ: Mapping[str, str]) -> str | None:
    """A cloud account has only the models that were deployed, and other providers than OpenAI lack its small one."""
    has_default = settings.uses_login or re.match(r"gpt-\d", settings.model)
    return None if has_default and route.route(environ, None).kind != "cloud" else settings.model or None


class Runner(CommandBackend):
    program = "codex"
    bundled = (
        *(
            f"{folder}Applications/{app}.app/Contents/Resources/codex"
            for folder in ("/", "")
            for app in ("Codex", "ChatGPT")
        ),
        *(f"{editor}/openai.chatgpt-*/bin/*/{name}" for editor in EDITORS for name in ("codex", "codex.exe")),
    )

    def route(self, settings: Settings, environ: Mapping[str, str]) -> Route:
        """A subscriber may hold a key for other work, so it counts only where there is no login."""
        codex = self.find_program(environ)
        spare = environ.get(route.KEY) and (_login(codex, environ) if codex else route.has_login(environ))
        return route.route({name: each for name, each in environ.items() if not (spare and name == route.KEY)}, None)

    def payer_on(self, on: Route, environ: Mapping[str, str]) -> Payer:
        payer = super().payer_on(on, environ)
        settings = CodexSettings(payer.environment)
        payer = replace(payer, model=_own_model(settings, payer.environment))
        if not (codex := self.find_program(environ)):
            return payer
        login = _login(codex, {**environ, **payer.environment})
        auth = "key" if "API key" in login else payer.auth
        return replace(payer, auth=auth, environment=payer.environment | {_MARK: _mark(settings, login)})

    def run(self, job: Job) -> Completion:
        settings = CodexSettings(job.environ)
        login = _login(str(job.payer.program), job.environ, min(job.call.timeout, _LOGIN_SECONDS))
        if job.payer.environment.get(_MARK) not in (None, _mark(settings, login)):
            raise NotNowError("Codex now uses another provider or key.")
        usual = job.model == self.backend.default_model
        try:
            return self._run(job, settings, (usual and _own_model(settings, job.environ)) or job.model)
        except BackendError as error:
            if not (usual and _NO_SUCH_MODEL.search(str(error))) or settings.model in ("", job.model):
                raise
            return self._run(job, settings, settings.model)  # No model ran, so this is no second call.

    def _run(self, job: Job, account: CodexSettings, model: str | None) -> Completion:
        arguments = [*_FLAGS, *(["--model", model] if model else [])]
        if profile := job.environ.get(route.PROFILE):
            arguments += ["--profile", profile]
        if job.call.schema:
            arguments += ["--output-schema", job.file("schema.json", json.dumps(job.call.schema))]
        settings = _settings(account, job.file("instructions.md", job.call.system.strip() or "Answer."))
        while True:
            options = (f"--config={key}={value}" for key, value in settings.items())
            done = job.run(*arguments, *options, "-", stdin=job.call.prompt)
            # A version that lacks one of these settings refuses to start, before it has sent anything.
            unknown = None if done.stdout else _UNKNOWN_KEY.search(done.stderr)
            known = {key: value for key, value in settings.items() if not (unknown and key.startswith(unknown[1]))}
            if known == settings:
                return _completion(done, model)
            settings = known


def _settings(account: CodexSettings, instructions: str) -> dict[str, str]:
    """These tables are merged into the user's, so each of their servers has to be named."""
    servers = {name: {"enabled": False} for name in mapping(account.values, "mcp_servers")}
    # Codex refuses any change to a built-in provider.
    once = {account.provider_name: {"request_max_retries": 0, "stream_max_retries": 0}}
    values: dict[str, Any] = {"mcp_servers": servers, "model_instructions_file": instructions}
    values["model_provider"] = account.provider_name
    values["model_providers"] = account.provider.get("base_url") and once
    return _SETTINGS | {key: tomlfile.inline(value) for key, value in values.items() if value}


def _completion(done: Done, model: str | None) -> Completion:
    printed = events(done, _EVENT)
    answers = [event.item.text for event in printed if event.item and event.item.type == "agent_message"]
    finished = next((event for event in printed if event.type == "turn.completed"), None)
    if finished:
        usage = finished.usage.usage() if finished.usage and finished.usage.input_tokens else None
        if answers and answers[-1]:
            return Completion(text=answers[-1], usage=usage, model=model)
        raise BackendError("codex gave an empty answer.", usage)
    errors = [str(event.message) for event in printed if event.type == "error"]
    notice = errors[-1] if errors else complaint(done)
    never_sent = done.returncode > 0 and not printed
    refused = not answers and bool(_REFUSAL.search(notice))
    raise BackendError(notice, Usage() if never_sent or refused else None)
