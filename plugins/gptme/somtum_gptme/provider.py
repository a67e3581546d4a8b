"""The provider that the user has set up in gptme, found by gptme's own rules."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from somtum import SomtumError
from somtum_gptme import config

# In the order in which gptme tries them when no model is set.
_KEYED = ("openai", "anthropic", "openrouter", "requesty", "gemini", "groq", "xai", "deepseek", "moonshot", "azure")
_PROXIED = ("openai", "anthropic", "openrouter", "requesty", "gptme")
_SUBSCRIPTIONS = ("openai-subscription", "grok-subscription")
_ENDPOINTS = {
    "anthropic": ("ANTHROPIC_BASE_URL",),
    "openai": ("OPENAI_BASE_URL",),
    "local": ("OPENAI_API_BASE", "OPENAI_BASE_URL"),
    "azure": ("AZURE_OPENAI_ENDPOINT",),
    "gptme": ("GPTME_CLOUD_BASE_URL",),
}
_HOLDS_A_LOGIN = re.compile(r"\w+://[^/]*@")
_SELECTORS = ("XDG_CONFIG_HOME", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID")


class Provider(Struct, frozen=True, kw_only=True):
    name: str
    model: str
    """Empty where the user named only the provider."""
    auth: Literal["login", "key", "none"]
    """`login` also stands for a key that gptme itself keeps."""
    key_variable: str | None
    endpoint: str | None
    environment: dict[str, str]


def chosen(environ: Mapping[str, str]) -> Provider:
    stored = {name: str(value) for name, value in config.table("env").items() if value}
    home = Path(environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "gptme"
    credentials = config.load(home / "credentials.toml").get("providers", {})

    def exported(name: str) -> str | None:
        return next((each for each in (f"GPTME_{name}", name) if environ.get(each)), None)

    def value(name: str) -> str | None:
        return environ.get(exported(name) or "") or stored.get(name)

    available = [
        *(name for name in _KEYED if value(_key_variable(name))),
        *sorted(credentials),
        *(name for name in _SUBSCRIPTIONS if (home / "oauth" / f"{name.replace('-', '_')}.json").exists()),
    ]
    choices = [environ.get(exported("MODEL") or ""), config.table("models").get("default"), value("MODEL"), *available]
    name, _, model = str(next(filter(None, choices), "")).partition("/")
    if not name:
        raise SomtumError("gptme has no provider set up. Run gptme once to choose one, then try again.")

    custom = _custom(name)
    proxy = ("LLM_PROXY_URL",) if name in _PROXIED else ()
    urls = {each: url for each in (*proxy, *_ENDPOINTS.get(name, ())) if (url := value(each))}
    endpoint = next(iter(urls.values()), custom.get("base_url"))
    if any(_HOLDS_A_LOGIN.match(url) for url in (*urls.values(), endpoint or "")):
        raise SomtumError("gptme's endpoint has a password in it, which Somtum will not store. Use a key instead.")
    key = "LLM_PROXY_API_KEY" if proxy and value("LLM_PROXY_API_KEY") else _key_variable(name)
    key = custom.get("api_key_env") or key
    variable = None if custom.get("api_key") else exported(key)
    kept = value(key) or name in credentials or custom.get("api_key") or name in (*_SUBSCRIPTIONS, "gptme")
    if not (variable or kept or custom or name == "local"):
        raise SomtumError(f'gptme has no key for "{name[:40]}". Export {key}, or give its model as PROVIDER/MODEL.')
    return Provider(
        name=name,
        model=model or custom.get("default_model", ""),
        auth="key" if variable else "login" if kept else "none",
        key_variable=variable,
        endpoint=endpoint,
        environment=urls | {each: environ[each] for each in _SELECTORS if environ.get(each)},
    )


def _key_variable(name: str) -> str:
    prefix = {"azure": "azure_openai", "local": "openai", "gptme": "gptme_cloud"}.get(name, name)
    return f"{prefix.upper().replace('-', '_')}_API_KEY"


def _custom(name: str) -> dict[str, str]:
    entries = (entry for path in reversed(config.layers()) for entry in config.load(path).get("providers", []))
    ours = (entry for entry in entries if isinstance(entry, dict) and entry.get("name") == name)
    return {key: value for entry in ours for key, value in entry.items()}
