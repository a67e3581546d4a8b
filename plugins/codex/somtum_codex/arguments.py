"""The little that Somtum needs to know of a `codex` command line."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

_LONG = {"-c": "--config", "-C": "--cd", "-p": "--profile", "-h": "--help", "-V": "--version"}
_TAKE_A_VALUE = {
    *("--config", "--cd", "--profile", "--enable", "--disable", "--remote", "--remote-auth-token-env", "--env"),
    *("-i", "--image", "-m", "--model", "--local-provider", "-s", "--sandbox", "--add-dir", "-a"),
    *("--ask-for-approval", "--output-schema", "--color", "-o", "--output-last-message", "--thread-source"),
}
_HEADLESS = {"exec", "e", "review"}
_CONTINUING = {"resume", "fork"}
_NO_SESSION = {
    *("agents", "login", "logout", "mcp", "mcp-server", "plugin", "app", "app-server", "remote-control", "help"),
    *("completion", "update", "doctor", "sandbox", "debug", "queue", "archive", "delete", "unarchive", "apply"),
    *("migrate-rollouts", "migrate-nfs-db", "exec-server", "features", "cloud"),
}


class Option(Struct, frozen=True):
    name: str
    """Empty for a word that is no option."""
    value: str
    start: int
    end: int


class Launch:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = list(arguments)
        self._options = list(_parse(self.arguments))
        first, second, *_ = [*(word.value for word in self.options("")), "", ""]
        elsewhere = any(map(self.options, ("--help", "--version", "--remote", "--cloud")))
        self.is_session = first not in _NO_SESSION and (first, second) != ("exec", "help") and not elsewhere
        self.is_interactive = self.is_session and first not in _HEADLESS
        verb = second if first in ("exec", "e") else first
        self.is_new_session = self.is_session and verb not in (*_CONTINUING, "review")
        self.may_use_daemon = self.is_interactive and not (self.options("--no-daemon") or self.options("--config"))

    def options(self, name: str) -> list[Option]:
        return [option for option in self._options if option.name == name]

    def value(self, name: str) -> str:
        return next((option.value for option in reversed(self.options(name))), "")


def _parse(arguments: list[str]) -> Iterator[Option]:
    index = 0
    while index < len(arguments) and (word := arguments[index]) != "--":
        start, index = index, index + 1
        if not word.startswith("-") or word == "-":
            yield Option("", word, start, index)
            continue
        name, _, value = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:].removeprefix("="))
        if _LONG.get(name, name) in _TAKE_A_VALUE and word == name and index < len(arguments):
            value, index = arguments[index], index + 1
        yield Option(_LONG.get(name, name), value, start, index)
