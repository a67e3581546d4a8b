"""The `codex-cli` backend: one model call through `codex exec`, stripped of all that it can do without."""

import json
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from somtum import BackendError, Call, Completion, Payer, SomtumError, Usage
from somtum.kit import calling, jsonl, processes
from somtum_codex import configfile
from somtum_codex.account import Account
from somtum_codex.harness import SMALL_MODEL
from somtum_codex.lines import Item, Tokens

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


class _Event(Struct, frozen=True):
    type: str = ""
    item: Item | None = None
    usage: Tokens | None = None
    message: Any = None


_EVENT = msgspec.json.Decoder(_Event)


def complete(call: Call, model: str | None, payer: Payer, environ: Mapping[str, str]) -> Completion:
    codex = payer.program or "codex"
    account = _recorded_account(codex, payer, environ, call.timeout)
    model = _served(model, account)
    with calling.in_empty_folder("codex") as folder:
        command = [codex, *_FLAGS, *(["--model", model] if model else [])]
        done = _run(command, call, _settings(account), folder, environ)
    return _completion(done, model)


def _recorded_account(codex: str, payer: Payer, environ: Mapping[str, str], timeout: float) -> Account:
    try:
        account = Account(codex, environ, timeout)
    except SomtumError as error:
        raise BackendError(str(error), Usage()) from None
    except (OSError, subprocess.TimeoutExpired):
        raise BackendError("codex does not say how it is logged in. Try: codex login status", Usage()) from None
    if not account.is_recorded_in(payer):
        raise BackendError("Codex now uses another provider or key. To use it, set extraction.backend again.", Usage())
    return account


def _served(model: str | None, account: Account) -> str | None:
    """A provider of other vendors' models, such as Ollama, does not have OpenAI's small one."""
    own = str(account.settings.get("model") or "")
    elsewhere = own and not account.uses_login and not re.match(r"gpt-\d", own)
    return own if model == SMALL_MODEL and elsewhere else model


def _settings(account: Account) -> dict[str, str]:
    """These tables are merged into the user's, so each of their servers has to be named."""
    servers = {name: {"enabled": False} for name in configfile.table(account.settings, "mcp_servers")}
    # Codex refuses any change to a built-in provider.
    once = {account.provider_name: {"request_max_retries": 0, "stream_max_retries": 0}}
    tables: dict[str, configfile.Table] = {
        "mcp_servers": servers,
        "model_providers": once if account.provider.get("base_url") else {},
    }
    return _SETTINGS | {key: configfile.inline(table) for key, table in tables.items() if table}


def _run(
    command: list[str], call: Call, settings: dict[str, str], folder: Path, environ: Mapping[str, str]
) -> subprocess.CompletedProcess[str]:
    (instructions := folder / "instructions.md").write_text(call.system.strip() or "Answer.", encoding="utf-8")
    settings = settings | {"model_instructions_file": configfile.inline(str(instructions))}
    if call.schema:
        (schema := folder / "schema.json").write_text(json.dumps(call.schema), encoding="utf-8")
        command = [*command, "--output-schema", str(schema)]
    while True:
        whole = [*command, *(f"--config={key}={value}" for key, value in settings.items()), "-"]
        done = processes.run(whole, stdin=call.prompt, timeout=call.timeout, environ=environ, directory=folder)
        # A version that lacks one of these settings refuses to start, before it has sent anything.
        unknown = None if done.stdout else _UNKNOWN_KEY.search(done.stderr)
        known = {key: value for key, value in settings.items() if not (unknown and key.startswith(unknown[1]))}
        if known == settings:
            return done
        settings = known


def _completion(done: subprocess.CompletedProcess[str], model: str | None) -> Completion:
    events = [event for line in done.stdout.split("\n") if (event := jsonl.decode(line.encode(), _EVENT))]
    answers = [event.item.text for event in events if event.item and event.item.type == "agent_message"]
    finished = next((event for event in events if event.type == "turn.completed"), None)
    if finished:
        usage = finished.usage.usage() if finished.usage and finished.usage.input_tokens else None
        if answers and answers[-1]:
            return Completion(text=answers[-1], usage=usage, model=model)
        raise BackendError("codex gave an empty answer.", usage)
    errors = [str(event.message) for event in events if event.type == "error"]
    notice = errors[-1] if errors else done.stderr.strip() or done.stdout.strip()
    never_sent = done.returncode > 0 and not events
    refused = not answers and bool(_REFUSAL.search(notice))
    raise BackendError(notice or f"codex exited with {done.returncode}.", Usage() if never_sent or refused else None)
