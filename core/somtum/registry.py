"""Loads plugins, and calls them so that one that raises cannot stop the others."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import pluggy

from somtum import hookspecs
from somtum.config import home
from somtum.hookspecs import Backend, Harness
from somtum.model import Command, SomtumError

BUILT_IN = (
    "somtum.llm.backends",
    "somtum.features.capture.plugin",
    "somtum.features.recall.plugin",
    "somtum.features.history.plugin",
    "somtum.memory.plugin",
    "somtum.features.lessons.plugin",
    "somtum.features.prompt_cache.plugin",
    "somtum.features.file_gating.plugin",
    "somtum.features.large_outputs.plugin",
    "somtum.features.usage.plugin",
    "somtum.features.sync.plugin",
)
_WHILE_AN_AGENT_WAITS = {
    f"somtum_{name}"
    for name in ("session_start", "prompt_submit", "pre_read", "tool_result", "user_command", "work_due")
}

Failures = dict[str, BaseException]
"""By plugin."""

_manager = pluggy.PluginManager("somtum")
_manager.add_hookspecs(hookspecs)
broken: dict[str, str] = {}
"""The plugins that failed to load, and why."""


def _register(name: str, load: Callable[[], object]) -> None:
    if _manager.has_plugin(name) or name in broken:
        return
    try:
        plugin = load()
        if any(_is_wrapper(plugin, attribute) for attribute in dir(plugin)):
            raise TypeError("Somtum calls each plugin by itself, so a hook cannot be a wrapper.")
        _manager.register(plugin, name)
    except Exception as error:  # noqa: BLE001
        broken[name] = f"{type(error).__name__}: {error}"
        home.log(f"error loading plugin {name}: {broken[name]}")


def _is_wrapper(plugin: object, attribute: str) -> bool:
    options = _manager.parse_hookimpl_opts(plugin, attribute)
    return bool(options and (options.get("wrapper") or options.get("hookwrapper")))


@cache
def _load_outsiders(*, on_demand: bool) -> None:
    from importlib.metadata import entry_points

    for group in ("somtum", "somtum.on_demand") if on_demand else ("somtum",):
        for point in entry_points(group=group):
            _register(point.value, point.load)


@cache
def load_all(*, on_demand: bool = True) -> None:
    """Plugins in the group `somtum.on_demand` have only provider hooks, so another agent's events do not load them."""
    for name in BUILT_IN:
        _register(name, partial(import_module, name))
    _load_outsiders(on_demand=on_demand)


def _each(hook: str, arguments: dict[str, object]) -> tuple[list[Any], Failures]:
    answers: list[Any] = []
    failures: Failures = {}
    for implementation in reversed(getattr(_manager.hook, hook).get_hookimpls()):
        try:
            answer = implementation.function(*(arguments[name] for name in implementation.argnames))
        except (Exception, SystemExit) as error:  # noqa: BLE001
            failures[implementation.plugin_name] = error
            home.log_failure(f"in {implementation.plugin_name} {hook}", error)
        else:
            answers.extend(answer if isinstance(answer, list) else [answer] if answer else [])
    return answers, failures


def attempt(hook: str, **arguments: object) -> tuple[list[Any], Failures]:
    """Call a hook in every plugin. Returns their answers as one list, and the error of each that raised."""
    load_all(on_demand=hook not in _WHILE_AN_AGENT_WAITS)
    return _each(hook, arguments)


def call(hook: str, **arguments: object) -> list[Any]:
    return attempt(hook, **arguments)[0]


def harnesses(*, on_demand: bool = True) -> dict[str, Harness]:
    _load_outsiders(on_demand=on_demand)
    return dict(sorted((harness.name, harness) for harness in _each("somtum_harnesses", {})[0]))


@cache
def harness(name: str) -> Harness:
    """One harness. If its module is `somtum_NAME`, entry points are not read: that is a third of an end hook's time."""
    module = f"somtum_{name.replace('-', '_')}"
    if module.isidentifier() and find_spec(module):
        _register(module, partial(import_module, module))
    loaded: dict[str, Harness] = {each.name: each for each in _each("somtum_harnesses", {})[0]}
    if found := loaded.get(name) or harnesses().get(name):
        return found
    raise SomtumError(f'No agent is called "{name[:40]}". Choose from: {", ".join(harnesses())}.')


def backends() -> dict[str, Backend]:
    return dict(sorted((backend.name, backend) for backend in call("somtum_backends")))


def commands() -> list[Command]:
    _load_outsiders(on_demand=True)
    return _each("somtum_commands", {})[0]
