"""For a plugin's `route` module: turn tables of variables into a `Route`, which holds no secret."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from somtum.kit.jsonl import identity
from somtum.settings import Account, Route

_SECRET_IN_URL = re.compile(r"(?<=//)[^/]*@|\?.*")


class Variables(Struct, frozen=True, kw_only=True):
    """The variables of one provider. They are its allow-list: a call inherits no others from the worker."""

    endpoints: tuple[str, ...] = ()
    """The first that is set is the endpoint."""
    selectors: tuple[str, ...] = ()
    """They choose an account, and are no secret."""
    secrets: tuple[str, ...] = ()
    """Only their names and a short hash are recorded."""
    options: tuple[str, ...] = ()
    """A call needs them, but they choose no account."""

    def __add__(self, other: "Variables") -> "Variables":
        return Variables(**{name: getattr(self, name) + getattr(other, name) for name in self.__struct_fields__})

    @property
    def names(self) -> tuple[str, ...]:
        return self.endpoints + self.selectors + self.secrets + self.options


AWS = Variables(
    endpoints=("AWS_ENDPOINT_URL_BEDROCK_RUNTIME",),
    selectors=(
        *("AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"),
        *("AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
        *("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
    ),
    secrets=("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    options=("AWS_CA_BUNDLE", "AWS_USE_FIPS_ENDPOINT"),
)
GOOGLE_CLOUD = Variables(
    selectors=(
        *("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
        *("CLOUD_ML_REGION", "CLOUDSDK_CONFIG"),
    )
)


def build(
    provider: str,
    account: Account,
    table: Variables,
    environ: Mapping[str, str],
    *,
    endpoint: str = "",
    key: str | None = None,
    credential: object = None,
    unknown: str = "",
) -> Route:
    """`endpoint` and `credential` are what the agent's own files hold. `key` is a variable that the route needs."""
    urls = selected(environ, table.endpoints)
    with_secret = [name for name, url in urls.items() if _SECRET_IN_URL.search(url)]
    keys = {name: fingerprint(value) for name, value in selected(environ, (*table.secrets, *with_secret)).items()}
    return Route(
        provider=provider,
        account=account,
        endpoint=_SECRET_IN_URL.sub("", endpoint or next(iter(urls.values()), "")),
        selectors=selected(environ, (name for name in (*urls, *table.selectors) if name not in with_secret)),
        keys=({key: fingerprint(environ.get(key))} if key else {}) | keys,
        credential=fingerprint(credential),
        options=selected(environ, table.options),
        unknown=unknown,
    )


def same(one: Route, other: Route) -> bool:
    """Whether they have the same provider, endpoint and account. A key or login that was not seen may be any."""
    unseen = {name: "" for route in (one, other) for name, hashed in route.keys.items() if not hashed}
    any_login = one.account == "login" and not (one.credential and other.credential)

    def compared(route: Route) -> Route:
        keys = {name: unseen.get(name, hashed) for name, hashed in route.keys.items()}
        return replace(route, keys=keys, credential="" if any_login else route.credential, options={})

    return compared(one) == compared(other)


def fingerprint(secret: object) -> str:
    return identity(secret)[:8] if secret else ""


def selected(environ: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """Those of these variables that are set."""
    return {name: environ[name] for name in names if environ.get(name)}


def is_on(value: str | None) -> bool:
    return (value or "").strip().lower() not in ("", "0", "false", "no", "off")


def unknown_variable(environ: Mapping[str, str], pattern: str, known: Collection[str]) -> str:
    """Why the route is unknown, if a variable looks as if it chose a provider and is in no table. Else empty."""
    chooses = re.compile(pattern).fullmatch
    names = sorted(name for name in environ if chooses(name) and name not in known and is_on(environ[name]))
    return f"Somtum does not know {', '.join(names)}" if names else ""


def without_default(environ: Mapping[str, str], name: str, default: str) -> dict[str, str]:
    """A variable that only repeats its default, a folder or an address, makes no other route."""
    repeats = os.path.expanduser(environ.get(name, "")).rstrip("/\\") in (default, str(Path(default).expanduser()))  # noqa: PTH111
    return {each: value for each, value in environ.items() if not (repeats and each == name)}
