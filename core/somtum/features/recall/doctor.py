"""What `doctor` says of recall."""

from somtum.hookspecs import Project
from somtum.llm import payers
from somtum.memory import model_search
from somtum.model import Finding, SomtumError
from somtum.search import model_files, strategies
from somtum.store import search_index

_SUBJECT = "Recall"


def findings(project: Project) -> list[Finding]:
    return [_model(project), *_spending(project)]


def _model(project: Project) -> Finding:
    retrieval, method = project.settings.retrieval, strategies.choose(project.settings)
    if not model_files.can_run():
        return Finding("ok", _SUBJECT, model_files.NO_RUNTIME)
    if method.shortfall:
        return Finding("advice", _SUBJECT, method.shortfall, method.fix)
    if not method.model:
        return Finding("ok", _SUBJECT, "By words alone (BM25), as set.")
    from somtum.search import encoder

    name = retrieval.embeddings.model
    try:
        encoder.load(method.model)
    except SomtumError as error:
        return Finding("fault", _SUBJECT, str(error), strategies.fix_for(name))
    if waiting := len(search_index.without_vectors(project.id, method.model.id)):
        message = f"Memories with no vector yet, found by words alone: {waiting:,}."
        return Finding("advice", _SUBJECT, message, "somtum reindex")
    return Finding("ok", _SUBJECT, f"The strategy is {retrieval.strategy}, with the embedding model {name}.")


def _spending(project: Project) -> list[Finding]:
    retrieval = project.settings.retrieval
    paid = [("strategy", "index", "hybrid")] if retrieval.strategy == "index" else []
    paid += [("rerank", "true", "false")] if retrieval.rerank else []
    return [
        Finding(
            "advice",
            _SUBJECT,
            f"retrieval.{key} is {value}, which needs a model, and the backend is local. So search stays local.",
            f"somtum config set retrieval.{key} {free}",
        )
        for key, value, free in paid
        if model_search.backend(project.settings, None) == payers.LOCAL
    ]
