"""What sync needs of a transport.

A remote holds spaces, one for each project and one for global memories. A space holds each author's rows, in shards.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from filelock import FileLock

from somtum.config import home
from somtum.store.sync import Listing, Shard

CLONES = "sync"
"""The folder in the home that holds a clone while a sync runs."""


class MovedError(Exception):
    """Another machine wrote first, and nothing of ours was written. Open the space again."""


class Remote(Protocol):
    me: str
    """The author whose rows this machine writes."""

    def spaces(self) -> dict[str, str]:
        """Each space, with the token of its listing."""

    def opened(self, space: str) -> AbstractContextManager[Listing]:
        """Around `read` and `write`. What was written is sure only once this has closed."""

    def read(self, space: str, shards: Sequence[Shard]) -> Iterator[tuple[Shard, list[bytes]]]:
        """The rows of each shard. What is too large to read comes as an empty row."""

    def write(self, space: str, buckets: Mapping[str, Mapping[str, bytes]]) -> Listing:
        """Add or replace my rows, by bucket and id, all or none. Returns the listing as it then is."""


@contextmanager
def alone(*, wait: bool) -> Iterator[None]:
    """One sync runs at a time. Without `wait`, raises `filelock.Timeout` while another does."""
    with FileLock(home.folder() / "sync.lock", timeout=-1 if wait else 0):
        shutil.rmtree(home.path(CLONES), ignore_errors=True)  # A killed sync leaves its clone.
        yield
