"""The provider and account that gptme uses, found by gptme's own rules."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from somtum import Event, Route
from somtum.kit import jsonl, routes
from somtum.kit.fields import mapping, string
from somtum.kit.routes import Variables
from somtum.settings import Account
from somtum_gptme import config, folders

MODEL = "GPTME_MODEL"
NO_PROVIDER = "gptme has no provider set up"
SUBSCRIPTIONS = ("openai-subscription", "grok-subscription")

# In the order in which gptme tries them when no model is set.
_KEYED = ("openai", "anthropic", "openrouter", "requesty", "gemini", "groq", "xai", "deepseek", "moonshot", "azure")
_PROXIED = ("openai", "anthropic", "openrouter", "requesty", "gptme")
_RESELLERS = ("openrouter", "requesty", "gptme")
"""Each offers many vendors' models. The vendor is part of the route."""
_VARIABLES = {
    "anthropic": Variables(endpoints=("ANTHROPIC_BASE_URL",), secrets=("ANTHROPIC_CUSTOM_HEADERS",)),
    "openai": Variables(endpoints=("OPENAI_BASE_URL",), selectors=("OPENAI_ORG_ID", "OPENAI_PROJECT_ID")),
    "local": Variables(endpoints=("OPENAI_API_BASE", "OPENAI_BASE_URL")),
    "azure": Variables(endpoints=("AZURE_OPENAI_ENDPOINT",)),
    "gptme": Variables(endpoints=("GPTME_CLOUD_BASE_URL",)),
    "openrouter": Variables(options=("OPENROUTER_DATA_COLLECTION", "OPENROUTER_PROVIDER_ORDER")),
}
_ANY = Variables(selectors=("XDG_CONFIG_HOME",), options=(MODEL,))
_PROXY = Variables(endpoints=("LLM_PROXY_URL",))
_CHOOSES_A_PROVIDER = r"(?:GPTME_)?LLM_\w*PROXY\w*|GPTME_\w*(?:BASE_URL|ENDPOINT)"
_KNOWN = [name for table in (_PROXY, *_VARIABLES.values()) for name in table.names] + ["LLM_PROXY_API_KEY"]


def variables(environ: Mapping[str, str], directory: str | None) -> dict[str, str]:
    """The environment outranks the settings, and GPTME_NAME outranks NAME."""
    files = [Path(directory, name) for name in ("gptme.toml", "gptme.local.toml") if directory]
    tables = [config.table("env"), *(mapping(config.load(path), "env") for path in files)]
    written = {name: str(value) for table in tables for name, value in table.items()}
    exported = {name: value for name, value in environ.items() if value}
    return written | exported | {name[6:]: value for name, value in exported.items() if name.startswith("GPTME_")}


def route(environ: Mapping[str, str], event: Event | None) -> Route:
    if event is None:
        return _route(environ, None, "")
    chat = config.load(folders.folder_of(Path(event.transcript)) / "config.toml") if event.transcript else {}
    own = {name: str(value) for name, value in mapping(chat, "env").items()}
    return _route({**own, **environ}, event.directory, string(mapping(chat, "chat").get("model")))


def _route(environ: Mapping[str, str], directory: str | None, chosen: str) -> Route:
    found = routes.without_default(variables(environ, directory), "XDG_CONFIG_HOME", "~/.config")
    home = Path(found.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "gptme"
    stored = mapping(config.load(home / "credentials.toml"), "providers")
    available = [
        *(name for name in _KEYED if found.get(key_variable(name))),
        *sorted(stored),
        *(name for name in SUBSCRIPTIONS if (home / "oauth" / f"{name.replace('-', '_')}.json").exists()),
    ]
    choices = [chosen, environ.get(MODEL), environ.get("MODEL"), config.table("models").get("default")]
    name, _, model = str(next(filter(None, [*choices, found.get("MODEL"), *available]), "")).partition("/")
    if not name:
        return Route(unknown=NO_PROVIDER)

    custom = _custom(name)
    model = model or string(custom.get("default_model"))
    proxied = name in _PROXIED and found.get("LLM_PROXY_URL")
    key = "LLM_PROXY_API_KEY" if proxied and found.get("LLM_PROXY_API_KEY") else key_variable(name)
    key = string(custom.get("api_key_env")) or key
    credential = custom.get("api_key") or (None if found.get(key) else stored.get(name))
    keyless = name in (*SUBSCRIPTIONS, "gptme", "local") or bool(custom and not custom.get("api_key_env"))
    needed = None if credential or name in ("local", *SUBSCRIPTIONS) or (keyless and not found.get(key)) else key
    account: Account = "key" if needed or credential else "none" if custom or name == "local" else "login"
    table = (_PROXY if proxied else Variables()) + _VARIABLES.get(name, Variables()) + _ANY
    # A local server may want a key, or ignore it.
    table += Variables(secrets=(key,) if name == "local" else ())
    unknown = routes.unknown_variable(found, _CHOOSES_A_PROVIDER, [*_KNOWN, *(f"GPTME_{each}" for each in _KNOWN)])
    if not (custom or name in (*_KEYED, *SUBSCRIPTIONS, "gptme", "local")):
        unknown = f'gptme has no provider called "{name[:40]}"'
    return routes.build(
        provider_of(f"{name}/{model}"),
        "cloud" if name == "azure" else account,
        table,
        found | {MODEL: f"{name}/{model}".rstrip("/")},
        endpoint=string(custom.get("base_url")),
        key=needed,
        credential=credential,
        unknown=unknown,
    )


def provider_of(model: str) -> str:
    name, *rest = model.split("/")
    return f"{name}/{rest[0]}" if name in _RESELLERS and rest[1:] else name


def key_variable(provider: str) -> str:
    prefix = {"azure": "azure_openai", "local": "openai", "gptme": "gptme_cloud"}.get(provider, provider)
    return f"{prefix.upper().replace('-', '_')}_API_KEY"


def _custom(name: str) -> dict[str, Any]:
    entries = (entry for path in reversed(config.layers()) for entry in config.load(path).get("providers", []))
    ours = (entry for entry in entries if isinstance(entry, dict) and entry.get("name") == name)
    return {key: value for entry in ours for key, value in entry.items()}


def recorded_routes(path: Path, environ: Mapping[str, str]) -> Iterator[tuple[float, Route]]:
    """Recent versions name the provider in each answer, which shows a change by `/model` too."""
    folder, last = folders.folder_of(path), ""
    for message in folders.records(folder / folders.LOG, jsonl.OBJECT):
        if (model := string(mapping(message, "metadata").get("input_log_model"))) != last and "/" in model:
            yield jsonl.seconds(string(message.get("timestamp"))), _route(environ, None, last := model)
    if not last and "/" in (model := string(mapping(config.load(folder / "config.toml"), "chat").get("model"))):
        yield 0, _route(environ, None, model)
