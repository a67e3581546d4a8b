"""The provider and account that OpenCode uses, found by its own rules."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from somtum import Event, Route
from somtum.kit import jsonfile, providers, routes
from somtum.kit.fields import blocks, mapping, string
from somtum.kit.jsonfile import Json
from somtum.kit.routes import Variables
from somtum_opencode import config, database, transcript
from somtum_opencode.harness import FOLDERS, folder

_OWN = Variables(
    selectors=("XDG_CONFIG_HOME", "XDG_DATA_HOME", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"),
    secrets=("OPENCODE_CONFIG_CONTENT", "OPENCODE_AUTH_CONTENT"),
    options=("OPENCODE_MODELS_URL", "OPENCODE_MODELS_PATH"),
)
_ENDPOINTS = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}
_KEYS = {
    "google": ("GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"),
    "opencode-go": ("OPENCODE_API_KEY",),
    "github-copilot": ("GITHUB_TOKEN",),
    "azure": ("AZURE_API_KEY",),
}
_OF_THE_ACCOUNT = ("apiKey", "headers", "profile", "region", "project", "location", "resourceName")
_REFERENCE = re.compile(r"\{env:(\w+)\}")


def route(environ: Mapping[str, str], event: Event | None) -> Route:
    settings = config.load(environ, event.directory if event else None)
    chosen = event.model if event else environ.get(providers.MODEL)
    return _route(chosen or _default(settings, environ), settings, environ)


def _stored(environ: Mapping[str, str]) -> Json:
    return jsonfile.load(folder("XDG_DATA_HOME", environ) / "auth.json")


def _default(settings: Json, environ: Mapping[str, str]) -> str:
    recent = blocks(jsonfile.load(folder("XDG_STATE_HOME", environ) / "model.json").get("recent"))
    choices = [string(settings.get("model")), *filter(None, map(_named, recent))]
    return next(filter(None, [*choices, *mapping(settings, "provider"), *_stored(environ)]), "")


def _named(model: Json) -> str:
    return f"{model['providerID']}/{model.get('modelID')}" if model.get("providerID") else ""


def _route(model: str, settings: Json, environ: Mapping[str, str]) -> Route:
    name, _, own = model.partition("/")
    if not name:
        return Route(unknown="OpenCode has no provider set up")
    for variable, default in FOLDERS.items():
        environ = routes.without_default(environ, variable, default)
    entry, stored = mapping(settings, "provider", name), mapping(_stored(environ), name)
    if name == "opencode" and not (stored or environ.get("OPENCODE_API_KEY")):
        stored = {"type": "oauth"}  # Its free models need no key, but they are not on this machine.
    options = mapping(entry, "options")
    address = options.get("baseURL") or options.get("endpoint") or mapping(entry, "models", own, "provider").get("api")
    address = string(address or entry.get("api"))
    in_address = (*_REFERENCE.findall(address), *([_ENDPOINTS[name]] if name in _ENDPOINTS and not address else ()))
    account = {key: options.get(key) for key in _OF_THE_ACCOUNT}
    provider = providers.Provider(
        endpoint=_REFERENCE.sub(lambda found: environ.get(found[1], ""), address),
        settings=account,
        referenced=_REFERENCE.findall(json.dumps(account)),
        stored=stored,
        key_variables=tuple(map(string, entry.get("env") or _KEYS.get(name, ()))),
    )
    return providers.route(model, provider, _OWN + Variables(endpoints=in_address), environ)


def recorded_routes(path: Path, environ: Mapping[str, str]) -> Iterator[tuple[float, Route]]:
    settings = config.load(environ, database.session(path.parent, path.name).get("directory"))
    route_of = cache(lambda model: _route(model, settings, environ))
    for _, created, message in transcript.messages(path):
        if model := _named(message):
            yield created / 1000, route_of(model)
