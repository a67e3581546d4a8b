"""Choose the ranking strategy: the one that was asked for, or words alone if the model is missing."""

from typing import Literal

from msgspec import Struct

from somtum.search import model_files
from somtum.search.model_files import Model
from somtum.settings import Embeddings, Settings, Strategy

Basis = Literal["hybrid", "bm25", "embeddings"]


class Method(Struct, frozen=True):
    basis: Basis = "bm25"
    model: Model | None = None
    shortfall: str = ""
    """Why this is not what was asked for."""
    fix: str = ""

    @property
    def notes(self) -> list[str]:
        return [f"{self.shortfall} Run: {self.fix}"] if self.shortfall else []


def choose(settings: Settings, strategy: Strategy | None = None) -> Method:
    """`index` spends tokens, so its local part is the best that is free."""
    embeddings, strategy = settings.retrieval.embeddings, strategy or settings.retrieval.strategy
    if strategy == "bm25" or not model_files.can_run() or (strategy == "index" and not embeddings.enabled):
        return Method()
    if not embeddings.enabled:
        return words_alone(
            f"Embeddings are off, and {strategy} needs them", "somtum config set retrieval.strategy bm25"
        )
    if model := model_files.find(embeddings.model):
        return Method("embeddings" if strategy == "embeddings" else "hybrid", model)
    return words_alone(f"The embedding model {embeddings.model} is not here", fix_for(embeddings.model))


def words_alone(cause: str, fix: str) -> Method:
    return Method(shortfall=f"{cause.removesuffix('.')}, so recall goes by words alone (BM25).", fix=fix)


def fix_for(model: str) -> str:
    """For a model that is missing or broken."""
    usual = f"somtum config set retrieval.embeddings.model {Embeddings().model} && "
    return f"{usual if model_files.is_folder(model) else ''}somtum reindex"
