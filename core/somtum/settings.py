"""Every setting, with its type, bounds and default."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0, le=10**12)]
Positive = Annotated[int, Meta(ge=1, le=10**12)]
Rate = Annotated[float, Meta(ge=0)]
Strategy = Literal["hybrid", "bm25", "embeddings", "index"]


class Group(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error: read as a default, it could spend or share what the user meant to stop."""


class Budget(Group, frozen=True):
    daily_tokens: Count = 300_000


class Extraction(Group, frozen=True):
    enabled: bool = True
    backend: str = "local"
    model: str | None = None
    base_url: str | None = None
    set_for: str | None = None  # the backend to which `model` and `base_url` belong
    allowed_models: tuple[str, ...] = ()  # dearer ones that may answer in place of the one asked for
    min_new_tokens: Count = 500
    max_request_tokens: Annotated[int, Meta(ge=2000, le=60_000)] = 60_000
    max_observations_per_session: Positive = 10


class Injection(Group, frozen=True):
    enabled: bool = True
    k: Count = 3
    max_chars: Count = 1500
    pins_max_chars: Count = 1500
    brief_tokens: Count = 800
    context_tokens: Count = 2000
    notify: bool = True
    show_budget: bool = True
    min_matched_terms: Positive = 2


class Embeddings(Group, frozen=True):
    enabled: bool = True
    model: str = "Xenova/all-MiniLM-L6-v2"


class Retrieval(Group, frozen=True):
    strategy: Strategy = "hybrid"
    embeddings: Embeddings = Embeddings()
    rerank: bool = False


class Cache(Group, frozen=True):
    enabled: bool = True
    max_entries: Positive = 500
    max_age_days: Positive = 14


class FileGating(Group, frozen=True):
    enabled: bool = False
    min_file_size_tokens: Count = 300
    exclude_globs: tuple[str, ...] = (
        *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc"),
        *("*.pem", "*.key", "*.p12", "*.pfx", "id_rsa*", "id_ecdsa*", "id_ed25519*", "**/secrets/**"),
    )


class LargeOutputs(Group, frozen=True):
    enabled: bool = False
    min_tokens: Positive = 2000


class Lessons(Group, frozen=True):
    enabled: bool = True
    budget_tokens: Count | None = None  # None: the harness's own default
    dirs: tuple[str, ...] | None = None  # None: the usual folders


class History(Group, frozen=True):
    enabled: bool = False
    max_age_days: Annotated[int, Meta(ge=1, le=10**6)] = 365
    across_routes: bool = False


class Privacy(Group, frozen=True):
    redact_patterns: tuple[str, ...] = ()
    agents: tuple[str, ...] | None = None  # None: all

    def allows(self, agent: str) -> bool:
        return self.agents is None or agent in self.agents


class Sync(Group, frozen=True):
    remote: str | None = None
    author: str | None = None  # None: git's user
    name: str | None = None  # None: a remote knows the project by its first commit and its address


class Hooks(Group, frozen=True):
    resident: bool = True


class Price(Group, frozen=True):
    """Dollars for a million tokens. A cache rate that is left out is the input rate."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None


Account = Literal["login", "key", "cloud", "none"]


class Route(Group, frozen=True, omit_defaults=True):
    """Where an agent sends its requests, and on whose account. It never holds a secret."""

    provider: str = ""
    account: Account = "login"
    endpoint: str = ""  # empty for the provider's own
    selectors: dict[str, str] = {}  # variables that choose the account, such as a cloud profile
    keys: dict[str, str] = {}  # secret variables, each with a short hash; empty where the value was not seen
    credential: str = ""  # a short hash of what the agent's own files hold: its login's account, or a key
    options: dict[str, str] = {}  # variables that a call needs. They make no other route
    unknown: str = ""  # why it cannot be told

    @property
    def kind(self) -> Literal["vendor", "gateway", "cloud", "local", "unknown"]:
        """A server on this machine that wants a key or a login is a gateway: it may pass the text on."""
        host = self.endpoint.partition("//")[2].partition("/")[0].lower()
        here = not host or host.startswith(("127.", "[::1]", "0.0.0.0")) or host.partition(":")[0] == "localhost"
        if self.account == "cloud":
            return "cloud"
        if self.account == "none" and here and not self.unknown:
            return "local"
        return "gateway" if self.endpoint else "unknown" if self.unknown else "vendor"


class Payer(Group, frozen=True, omit_defaults=True):
    """Who pays for a backend, as recorded when the user chose it. It never holds a key."""

    auth: Literal["login", "key", "none"]
    endpoint: str | None = None
    program: str | None = None
    key_variable: str | None = None
    key_fingerprint: str | None = None
    environment: dict[str, str] = {}  # other variables that select the account
    model: str | None = None  # where the backend's default is not to be had
    route: Route | None = None  # of a backend that runs through an agent


class Allowed(Group, frozen=True, omit_defaults=True):
    """Where the user lets an agent's sessions on one route go."""

    id: str
    agent: str
    route: Route
    backend: str
    command: str  # records it again
    payer: Payer | None = None  # None for `local`
    directory: str | None = None  # a project whose own settings may hold the key


class Settings(Group, frozen=True):
    enabled: bool = True
    budget: Budget = Budget()
    extraction: Extraction = Extraction()
    injection: Injection = Injection()
    retrieval: Retrieval = Retrieval()
    cache: Cache = Cache()
    file_gating: FileGating = FileGating()
    large_outputs: LargeOutputs = LargeOutputs()
    lessons: Lessons = Lessons()
    history: History = History()
    privacy: Privacy = Privacy()
    sync: Sync = Sync()
    hooks: Hooks = Hooks()
    prices: dict[str, Price] = {}  # by model
    payers: dict[str, Payer] = {}  # by backend
    routes: dict[str, Allowed] = {}  # by id
