"""The provider and account that pi uses, found by pi's own rules."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from somtum import Event, Route
from somtum.kit import jsonfile, providers, routes
from somtum.kit.fields import blocks, mapping, string
from somtum.kit.routes import Variables
from somtum_pi.harness import folder
from somtum_pi.hooks import FROM_EXTENSION

_OWN = Variables(selectors=("PI_CODING_AGENT_DIR", "CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID"))
_KEYS = {
    "anthropic": ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_API_KEY"),
    "opencode-go": ("OPENCODE_API_KEY",),
    "github-copilot": ("COPILOT_GITHUB_TOKEN",),
}
_REFERENCE = re.compile(r"(?<!\$)\$\{?([A-Za-z_]\w*)")


def route(environ: Mapping[str, str], event: Event | None) -> Route:
    return _route((event.model if event else environ.get(providers.MODEL)) or _default(environ), environ)


def _default(environ: Mapping[str, str]) -> str:
    settings, custom = jsonfile.load(folder(environ) / "settings.json", comments=True), _custom(environ)
    names = [string(settings.get("defaultProvider")), *jsonfile.load(folder(environ) / "auth.json")]
    names += [name for name in ("anthropic", "openai", "google") if any(map(environ.get, _variables(name)))]
    name = next(filter(None, [*names, *custom]), "")
    model = settings.get("defaultModel") or blocks(mapping(custom, name).get("models") or None)[0].get("id")
    return name and f"{name}/{string(model)}"


def _custom(environ: Mapping[str, str]) -> jsonfile.Json:
    return mapping(jsonfile.load(folder(environ) / "models.json", comments=True), "providers")


def _variables(name: str) -> tuple[str, ...]:
    return _KEYS.get(name, (providers.key_variable(name),))


def _route(model: str, environ: Mapping[str, str]) -> Route:
    name, _, own = model.partition("/")
    if not name:
        return Route(unknown="pi has no provider set up")
    if name.startswith(FROM_EXTENSION):
        return Route(provider=name.removeprefix(FROM_EXTENSION), unknown="an extension sets its address")
    found = routes.without_default(environ, "PI_CODING_AGENT_DIR", "~/.pi/agent")
    entry = mapping(_custom(found), name)
    listed = next((each for each in blocks(entry.get("models")) if each.get("id") == own), {})
    stored = mapping(jsonfile.load(folder(found) / "auth.json"), name)
    settings = {"apiKey": None if stored else entry.get("apiKey"), "headers": entry.get("headers")}
    provider = providers.Provider(
        endpoint=string(listed.get("baseUrl") or entry.get("baseUrl")),
        settings=settings,
        referenced=sorted({*_REFERENCE.findall(json.dumps([settings, stored.get("key")]))} - {*mapping(stored, "env")}),
        stored=stored,
        key_variables=_variables(name),
    )
    return providers.route(model, provider, _OWN, found)


def recorded_routes(path: Path, environ: Mapping[str, str]) -> Iterator[tuple[float, Route]]:
    from somtum_pi import transcript

    last = ""
    for at, model in transcript.models(path):
        if model != last:
            yield at, _route(last := model, environ)
