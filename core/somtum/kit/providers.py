"""Routes and calls of an agent that works with any provider, and names a model as `PROVIDER/MODEL`."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct

from somtum.kit import routes
from somtum.kit.routes import Variables
from somtum.settings import Account, Payer, Route

MODEL = "SOMTUM_AGENT_MODEL"
"""Among a route's options: the model, and so the provider, of its calls."""

_RESELLERS = ("openrouter", "requesty", "vercel", "vercel-ai-gateway")
"""Each offers many vendors' models. The vendor is part of the route."""
_CLOUDS = {
    "amazon-bedrock": routes.AWS,
    "google-vertex": routes.GOOGLE_CLOUD + Variables(selectors=("GOOGLE_VERTEX_PROJECT", "GOOGLE_VERTEX_LOCATION")),
    "azure": Variables(
        endpoints=("AZURE_OPENAI_BASE_URL",),
        selectors=("AZURE_RESOURCE_NAME", "AZURE_OPENAI_RESOURCE_NAME"),
        options=("AZURE_OPENAI_API_VERSION", "AZURE_OPENAI_DEPLOYMENT_NAME_MAP"),
    ),
}
_CLOUDS["google-vertex-anthropic"] = _CLOUDS["google-vertex"]
_KEY_VARIABLES = {
    "azure": "AZURE_OPENAI_API_KEY",
    "fireworks-ai": "FIREWORKS_API_KEY",
    "google": "GEMINI_API_KEY",
    "google-vertex": "GOOGLE_CLOUD_API_KEY",
    "huggingface": "HF_TOKEN",
    "kimi-coding": "KIMI_API_KEY",
    "togetherai": "TOGETHER_API_KEY",
    **dict.fromkeys(("cloudflare-workers-ai", "cloudflare-ai-gateway"), "CLOUDFLARE_API_KEY"),
    **dict.fromkeys(("moonshotai", "moonshotai-cn"), "MOONSHOT_API_KEY"),
    **dict.fromkeys(("vercel", "vercel-ai-gateway"), "AI_GATEWAY_API_KEY"),
}
_SMALL_MODELS = {
    "anthropic": "claude-haiku-4-5",
    "openai": "gpt-6-luna",
    "openai-codex": "gpt-6-luna",
    "google": "gemini-flash-latest",
    "openrouter/anthropic": "anthropic/claude-haiku-4.5",
    "openrouter/openai": "openai/gpt-6-luna",
}


class Provider(Struct, frozen=True, kw_only=True):
    """What the agent's own files say about one provider."""

    endpoint: str = ""
    settings: Mapping[str, Any] = {}
    """Its key, headers and the like, as written. They may hold secrets."""
    referenced: Collection[str] = ()
    """The variables that those name."""
    stored: Mapping[str, Any] = {}
    """Its entry among the agent's saved keys and logins."""
    key_variables: tuple[str, ...] = ()
    """If the agent does not use the provider's usual one."""


def key_variable(name: str) -> str:
    return _KEY_VARIABLES.get(name) or f"{re.sub('[^A-Z0-9]', '_', name.upper())}_API_KEY"


def route(model: str, provider: Provider, table: Variables, environ: Mapping[str, str]) -> Route:
    """`table` has the agent's own variables. A login's tokens change, so only its account is compared."""
    name, *rest = model.split("/")
    stored, login = provider.stored, provider.stored.get("type") == "oauth"
    credential = [stored.get(key) for key in ("accountId", "enterpriseUrl", "key", "env") if stored.get(key)]
    credential += [provider.settings] if any(provider.settings.values()) else []
    candidates = provider.key_variables or (key_variable(name),)
    key = next((each for each in candidates if environ.get(each)), None)
    if stored or provider.settings.get("apiKey"):
        key = next(filter(re.compile("KEY|TOKEN|SECRET").search, provider.referenced), None)
    elif not (provider.endpoint or name in _CLOUDS):
        key = key or candidates[-1]
    account: Account = "login" if login else "key" if key or credential else "none"
    return routes.build(
        f"{name}/{rest[0]}" if name in _RESELLERS and rest[1:] else name,
        "cloud" if name in _CLOUDS else account,
        table + _CLOUDS.get(name, Variables()) + Variables(secrets=tuple(provider.referenced), options=(MODEL,)),
        {**environ, MODEL: model},
        endpoint=provider.endpoint,
        key=key,
        credential=credential,
    )


def model_on(route: Route) -> str | None:
    """The provider's small model. An endpoint of the user's own, or an unknown provider, may serve only theirs."""
    if MODEL not in route.options:
        return None
    small = None if route.endpoint else _SMALL_MODELS.get(route.provider)
    return small or route.options[MODEL].partition("/")[2] or None


def chosen(model: str | None, payer: Payer) -> tuple[str, str]:
    """The provider and model of a call. `extraction.model` chooses among the payer's models, never another provider."""
    name, _, own = payer.environment[MODEL].partition("/")
    return name, (model or own).removeprefix(f"{name}/")
