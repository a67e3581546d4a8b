"""Where the embedding model is, and fetching it. Only `init` and `reindex` fetch."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from somtum.config import home
from somtum.kit import files
from somtum.model import SomtumError
from somtum.settings import Settings

TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
FETCH_SECONDS = 600
NO_RUNTIME = "onnxruntime is not available for this Python and system, so recall goes by words alone."
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SAMPLES, _SAMPLE_BYTES = 16, 4096


class Model(Struct, frozen=True):
    id: str
    """Follows the weights, not their name or place. Vectors are tied to it."""
    weights: Path
    tokenizer: Path


def is_folder(name: str) -> bool:
    """Only a full path names a folder. A relative one would let a cloned repository supply the model."""
    return name.startswith("~") or Path(name).is_absolute()


def folder(name: str) -> Path:
    return Path(name).expanduser() if is_folder(name) else home.path("models", name.replace("/", "--"))


@cache
def can_run() -> bool:
    return find_spec("onnxruntime") is not None


def wanted(settings: Settings) -> bool:
    return can_run() and settings.retrieval.embeddings.enabled and settings.retrieval.strategy != "bm25"


def find(name: str) -> Model | None:
    place = folder(name)
    for each in WEIGHTS if files.stamp(f"{place}/{TOKENIZER}") else ():
        if stamp := files.stamp(f"{place}/{each}"):
            return _model(place, each, stamp)
    return None


@lru_cache(maxsize=8)
def _model(place: Path, weights: str, stamp: tuple[int, int, int]) -> Model:
    """Its id samples the file, since a hook cannot afford to hash it all."""
    digest = hashlib.blake2b(str(stamp[1]).encode(), digest_size=8)
    with (place / weights).open("rb") as stream:
        for sample in range(_SAMPLES):
            stream.seek(stamp[1] * sample // _SAMPLES)
            digest.update(stream.read(_SAMPLE_BYTES))
    return Model(digest.hexdigest(), place / weights, place / TOKENIZER)


def fetch(name: str) -> None:
    """Download a model from Hugging Face, whole or not at all. A child does it, so that a time limit holds."""
    if is_folder(name):
        raise SomtumError(f"{name} must hold a working {TOKENIZER} and {WEIGHTS[0]} or {WEIGHTS[-1]}.")
    if not _HUB_NAME.fullmatch(name):
        raise SomtumError(f'"{name}" is neither a hub name (OWNER/NAME) nor the full path of a folder.')
    print(f"Fetching {name} from Hugging Face …", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=home.folder("models"), prefix=".") as draft:
        command = [sys.executable, "-P", "-m", "somtum.search.download", name, f"{draft}/new"]
        environ = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_VERBOSITY": "error"}
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=environ, timeout=FETCH_SECONDS)
        except subprocess.TimeoutExpired:
            raise SomtumError(f"{name} did not arrive within {FETCH_SECONDS // 60} minutes.") from None
        if done.returncode:
            raise SomtumError(f"{name} could not be fetched: {done.stdout.strip() or 'the download was ended'}.")
        if folder(name).exists():
            folder(name).rename(f"{draft}/old")
        Path(draft, "new").rename(folder(name))
