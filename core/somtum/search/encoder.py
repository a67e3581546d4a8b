"""Running the embedding model."""

import os
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np
import onnxruntime
from msgspec import Struct
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from somtum.config import home
from somtum.kit import files
from somtum.model import Memory, SomtumError
from somtum.search.model_files import Model
from somtum.text import words

Floats = NDArray[np.float32]

_MAX_TOKENS = 128
_MAX_CHARS = 1000
_SIGNED_TOKENS = 64
_MULTILINGUAL_VOCABULARY = 100_000
_ONLY_FATAL = 4


class Encoded(Struct, frozen=True):
    vector: Floats
    """For the whole text. It has length 1, as has each of `tokens`."""
    tokens: Floats
    pieces: list[str]
    """The text of each token."""


class Encoder:
    def __init__(self, model: Model) -> None:
        self.model = model
        tokenizer = Tokenizer.from_file(str(model.tokenizer))
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options, ready = _options(), _optimised(model)
        if ready.exists():
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = _session(ready if ready.exists() else model.weights, options)
        self.length = lru_cache(maxsize=4096)(self._length)
        self._inputs = [each.name for each in self._session.get_inputs()]

    def reads(self, text: str) -> bool:
        """To an English model, any two texts in another language look alike."""
        return self._tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY or words.is_english(text[:_MAX_CHARS])

    def encode(self, text: str) -> Encoded:
        """One text at a time: in a batch, a quantised model's answer depends on the other texts."""
        numbers = self._numbers(text)
        ids = np.array([numbers], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        inner = slice(1, -1) if len(numbers) > 2 else slice(None)  # Without the marks for the start and the end.
        pieces = [self._tokenizer.id_to_token(number) or "" for number in numbers[inner]]
        return Encoded(_unit(tokens.mean(axis=0)), _unit(tokens[inner]), pieces)

    def _length(self, text: str) -> int:
        """In tokens, without the marks for the start and the end."""
        return max(len(self._numbers(text)) - 2, 1)

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to be one token."""
        return self.length(word) == 1

    def _numbers(self, text: str) -> list[int]:
        return self._tokenizer.encode(text[:_MAX_CHARS].encode(errors="replace").decode()).ids

    def stored_form(self, memory: Memory) -> tuple[bytes, bytes]:
        """A memory's vector in a byte a dimension, and its tokens' in a bit. Empty if the model cannot read it."""
        text = f"{memory.title}\n{memory.body}"
        if not self.reads(text):
            return b"", b""
        encoded = self.encode(f"{text}\n{words.implied(memory.title)}")
        vector = np.round(encoded.vector * 127 / np.abs(encoded.vector).max()).astype(np.int8)
        return vector.tobytes(), np.packbits(encoded.tokens[:_SIGNED_TOKENS] > 0, axis=1).tobytes()


def likeness(tokens: Floats, signs: list[bytes]) -> tuple[Floats, list[int]]:
    """About the cosine of each token of a text, by row, with each token of these stored memories.

    Also the column at which each memory starts.
    """
    width = tokens.shape[1]
    row_bytes = -(-width // 8)
    bits = np.unpackbits(np.frombuffer(b"".join(signs), np.uint8).reshape(-1, row_bytes), axis=1, count=width)
    agreement: Floats = (bits.astype(np.float32) @ (2 * tokens.T) - tokens.sum(axis=1)).T
    starts = accumulate((len(each) // row_bytes for each in signs[:-1]), initial=0)
    return agreement * np.float32((np.pi / 2 / width) ** 0.5), list(starts)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.vecdot(vectors, vectors))[..., None]  # type: ignore[no-any-return]


def load(model: Model) -> Encoder:
    """Raises `SomtumError` if the files are no working model."""
    return _load(model, files.stamp(model.tokenizer), files.stamp(_optimised(model)))


@lru_cache(maxsize=1)
def _load(model: Model, *stamps: files.Stamp) -> Encoder:
    try:
        return Encoder(model)
    except Exception as error:  # The runtime's errors share no base
        raise SomtumError(f"The embedding model in {model.tokenizer.parent} does not load.") from error


def optimise(model: Model) -> None:
    """Save the graph as the runtime would rewrite it, which spares each one-shot hook that work."""
    home.folder("models")
    options, draft = _options(), _optimised(model).with_suffix(f".{os.getpid()}.tmp")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(draft)
    try:
        _session(model.weights, options)
        draft.replace(_optimised(model))
    except Exception as error:
        raise SomtumError(f"The embedding model in {model.tokenizer.parent} does not load.") from error
    finally:
        draft.unlink(missing_ok=True)
    for outdated in set(home.path("models").glob(f"{model.id}-*.onnx")) - {_optimised(model)}:
        outdated.unlink(missing_ok=True)


def _optimised(model: Model) -> Path:
    return home.path("models", f"{model.id}-{onnxruntime.__version__}.onnx")


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _ONLY_FATAL
    return options


def _session(weights: Path, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
