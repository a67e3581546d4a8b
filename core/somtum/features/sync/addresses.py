"""Reading `sync.remote`. Its secrets are split off here, so that no message or argument can hold them."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from somtum.settings import Settings
from somtum.text.redaction import redact

_URL = re.compile(r"([A-Za-z][\w+.-]*)://(.*)")
# People paste passwords with `@`, `/` and `?` unescaped, so the login runs to the last `@`. That excepts one in a
# login given as parameters, and one that starts a folder's name after a port.
_LOGIN = re.compile(r"([^:/]*)(?::(?!\d{1,5}/(?:.*/)?@)(.*))?@(?!.*@)")
_LOGIN_PARAMETER = re.compile(r"[?&](?:user|\w*password)=")
_SCP = re.compile(r"[^/\\]{2,}:")
_GIT_SCHEMES = ("https", "http", "ssh", "git", "file")
_SECRET_PARAMETERS = ("password", "sslpassword")


class Address(Struct, frozen=True):
    url: str
    """Without secrets."""
    secrets: dict[str, str] = {}
    problem: str | None = None

    @property
    def is_postgres(self) -> bool:
        return self.url.startswith("postgresql://")

    def __str__(self) -> str:
        return redact(self.url, Settings())


def parse(remote: str, base: Path | None) -> Address:
    """A relative path starts from `base`. An unusable remote comes back with its `problem`."""
    remote = remote.strip()
    if remote.startswith("-") or re.match(r"[\w+.-]*::|\w+=", remote) or not remote.isprintable():
        return _unusable("sync.remote is not a git URL, a path or a postgresql:// URL.")
    if url := _URL.fullmatch(remote):
        return _from_url(url[1].lower(), url[2])
    if _SCP.match(remote):
        if re.match(r"[^/@]*:.*@", remote):
            return _unusable("sync.remote seems to hold a password, but does not start with https:// or postgresql://.")
        return Address(remote)
    path = Path(os.path.expanduser(remote))  # noqa: PTH111 - that raises for an unknown user
    if base is None and not path.is_absolute():
        return _unusable("The global sync.remote is a relative path, which would differ in each project.")
    return Address(str((base / path if base else path).resolve()))


def _unusable(problem: str) -> Address:
    return Address("(unusable)", problem=problem)


def _from_url(scheme: str, rest: str) -> Address:
    login = _LOGIN.match(_LOGIN_PARAMETER.split(rest)[0]) if scheme != "file" else None
    user, rest = (login[1], rest[login.end() :]) if login else ("", rest)
    place, _, query = rest.partition("?")
    secrets = {"password": unquote(login[2])} if login and login[2] else {}
    if scheme in ("postgresql", "postgres"):
        pairs = [pair.partition("=") for pair in query.split("&") if pair]
        secrets |= {name: unquote(value) for name, _, value in pairs if name in _SECRET_PARAMETERS}
        scheme, query = "postgresql", "&".join("".join(pair) for pair in pairs if pair[0] not in _SECRET_PARAMETERS)
    elif scheme not in _GIT_SCHEMES or query:
        return _unusable("sync.remote must be an https, ssh, git or file URL with no query, or a postgresql:// URL.")
    elif scheme.startswith("http") and user:
        secrets["user"], user = unquote(user), ""  # It may be a token.
    return Address(f"{scheme}://{user + '@' if user else ''}{place}{'?' + query if query else ''}", secrets)
