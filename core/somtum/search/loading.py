"""Load the embedding model without holding a hook past its deadline."""

import threading
import time
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from somtum.search.model_files import Model

if TYPE_CHECKING:
    from somtum.search.encoder import Encoder

_WAITING_SHARE = 0.5
"""Of the time that is left. On a machine this busy, ranking by words will be slow too."""
_loading = threading.Lock()
_loaded: list[Model] = []


def in_time(model: Model, deadline: float | None) -> "Encoder | None":
    """None if it takes too long. It then goes on loading, for a resident engine's next event."""
    if deadline is None or _loaded == [model]:
        return _load(model)
    result: SimpleQueue[Encoder | Exception] = SimpleQueue()

    def load() -> None:
        try:
            result.put(_load(model))
        except Exception as error:  # noqa: BLE001 - it is raised again in the hook's thread
            result.put(error)

    threading.Thread(target=load, daemon=True).start()
    try:
        loaded = result.get(timeout=max(deadline - time.monotonic(), 0) * _WAITING_SHARE)
    except Empty:
        return None
    if isinstance(loaded, Exception):
        raise loaded
    return loaded


def _load(model: Model) -> "Encoder":
    with _loading:
        from somtum.search import encoder

        loaded = encoder.load(model)
        _loaded[:] = [model]
        return loaded
