"""Getting the embedding model ready, and making the memories' vectors."""

import os
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from somtum.hookspecs import Project
from somtum.model import SomtumError
from somtum.search import model_files
from somtum.search.model_files import Model
from somtum.store import memories, search_index

WORDS_ALONE = "so recall goes by words alone"
_BATCH = 200
_MAX_THREADS = 8


def prepare(project: Project) -> str:
    """Fetch the model if it is wanted and missing, embed what lacks a vector, and say how recall will work."""
    retrieval = project.settings.retrieval
    if not model_files.can_run():
        return model_files.NO_RUNTIME
    if not retrieval.embeddings.enabled:
        return f"Embeddings are off, {WORDS_ALONE}."
    if not model_files.wanted(project.settings):
        return f"The strategy is bm25, {WORDS_ALONE}."
    try:
        _get_ready(retrieval.embeddings.model)
        fill(project)
    except SomtumError as error:
        offline = "Go online, or set retrieval.embeddings.model to a folder that holds the model."
        return f"{error} Without the embedding model, recall goes by words alone. {offline} Then run: somtum reindex"
    return f"Recall goes by words and by meaning, with {retrieval.embeddings.model}."


def _get_ready(name: str) -> None:
    """A model that is missing or broken is fetched."""
    if model := model_files.find(name):
        try:
            return _try_out(model)
        except SomtumError:
            pass
    model_files.fetch(name)
    return _try_out(model) if (model := model_files.find(name)) else None


def _try_out(model: Model) -> None:
    from somtum.search import encoder

    encoder.optimise(model)
    encoder.load(model)


def rebuild(project: Project) -> str:
    """Make the word index and this project's vectors anew, and say how recall will work."""
    search_index.rebuild()
    search_index.erase_vectors(project.id)
    return prepare(project)


def fill(project: Project) -> None:
    """Make the vectors that this project lacks, if its model is here. What is done is kept if it is cut short."""
    settings = project.settings
    model = model_files.find(settings.retrieval.embeddings.model) if model_files.wanted(settings) else None
    numbers = search_index.without_vectors(project.id, model.id) if model else []
    if not model or not numbers:
        return
    from somtum.search import encoder

    stored_form = encoder.load(model).stored_form
    starts: Iterable[int] = range(0, len(numbers), _BATCH)
    if len(numbers) > _BATCH and sys.stderr.isatty():
        from rich import console, progress

        starts = progress.track(starts, "Making vectors", console=console.Console(stderr=True))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        for start in starts:
            batch = memories.numbered(numbers[start : start + _BATCH])
            forms = list(pool.map(stored_form, batch.values()))
            search_index.save_vectors(
                model.id, ((*each, *form) for each, form in zip(batch.items(), forms, strict=True))
            )
