"""For backends that make their call through an agent's own program."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from somtum.model import BackendError, Usage


@contextmanager
def in_empty_folder(program: str) -> Iterator[Path]:
    """Where to run it, so that no project's settings or instructions count. A failure to run is a `BackendError`."""
    try:
        with tempfile.TemporaryDirectory(prefix="somtum-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except subprocess.TimeoutExpired as error:
        raise BackendError(
            f"{program} gave no answer in {round(error.timeout, 1):g} s. It will be tried again."
        ) from None
    except OSError as error:
        raise BackendError(f"{program} could not start ({error.strerror}). Install it again.", Usage()) from None
