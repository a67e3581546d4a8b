"""Fetching the model, and the vectors that it makes."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from rig.doctor import assert_found_and_fixed
from rig.embedding import models_folder
from somtum.memory import editing, searching
from somtum.search import embeddings, model_files
from somtum.settings import Embeddings
from somtum.store import database, search_index

NAME = Embeddings().model
VITEST = "Migrated from Jest to Vitest"


def cached_model():
    return models_folder() / NAME.replace("/", "--")


class _Hub(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def translate_path(self, path):
        return super().translate_path(path.removeprefix(f"/{NAME}/resolve/main"))

    def end_headers(self):
        self.send_header("ETag", f'"{Path(self.path).stem}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        super().end_headers()


@pytest.fixture
def hub(machine):
    """The real model's files, served on loopback as Hugging Face serves them."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Hub, directory=cached_model()))
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    machine.environ |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
    yield
    server.shutdown()
    server.server_close()


def lacking(project, name=NAME):
    return search_index.without_vectors(project.id, model_files.find(name).id)


def test_doctor_reports_a_missing_model_and_reindex_fetches_it(machine, hub, project, store):
    store(VITEST)
    assert_found_and_fixed(machine, "Recall", "advice", "words alone")
    assert lacking(project) == []


def test_a_broken_model_leaves_words_working_and_is_fetched_again(model, machine, hub, project, store):
    store(VITEST)
    (tokenizer := model_files.find(NAME).tokenizer).unlink()
    tokenizer.write_text("{")
    results = searching.search(project, "jest")
    assert results.matches and "does not load" in results.notes[0]
    assert_found_and_fixed(machine, "Recall", "fault", "does not load")


def test_a_fetch_that_fails_is_said_and_leaves_nothing_behind(machine, project, store):
    store(VITEST)
    assert "could not be fetched" in (said := embeddings.prepare(project)) and "words alone" in said
    assert list((machine.somtum_home / "models").iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("retrieval: {embeddings: {enabled: false}}", "Embeddings are off"),
        ("retrieval: {strategy: index}", "backend is local"),
        ("retrieval: {rerank: true}", "backend is local"),
        ("retrieval: {embeddings: {model: /no/such/folder}}", "is not here"),
    ],
)
def test_doctor_mends_settings_that_cannot_work(model, machine, settings, words):
    machine.configure(settings)
    assert_found_and_fixed(machine, "Recall", "advice", words)


def test_vectors_are_made_on_storing_and_by_the_worker(model, machine, project, store):
    machine.somtum("remember", VITEST)
    assert lacking(project) == []
    store("Stored while the model was away", embed=False)
    assert "no vector yet" in searching.search(project, "jest").notes[0]
    machine.somtum("capture")
    assert lacking(project) == [] and searching.search(project, "jest").notes == []


def test_a_vector_goes_with_the_wording_that_it_was_made_from(model, project, store):
    [memory] = store({"id": "a", "title": VITEST})
    store({"id": "a", "title": VITEST, "pinned": True}, embed=False)
    assert lacking(project) == []
    store({"id": "a", "title": "Something else"}, embed=False)
    [number] = lacking(project)
    search_index.save_vectors(model_files.find(NAME).id, [(number, memory, b"made too late", b"")])
    assert lacking(project) == [number]


def test_vectors_are_tied_to_the_weights_wherever_they_are(model, machine, project, store):
    store(VITEST)
    folder = shutil.copytree(cached_model(), machine.folder / "my model")
    machine.configure(f"retrieval: {{embeddings: {{model: {folder}}}}}")
    assert lacking(project, str(folder)) == []
    with model_files.find(str(folder)).weights.open("ab") as weights:
        weights.write(b"\x32\x01x")  # A further field, so these are other weights that still load.
    assert len(lacking(project, str(folder))) == 1
    assert str(folder) in embeddings.prepare(project)
    assert lacking(project, str(folder)) == []


def test_a_repository_cannot_supply_the_model(machine, monkeypatch):
    shutil.copytree(cached_model(), machine.project / NAME)
    monkeypatch.chdir(machine.project)
    assert model_files.find(NAME) is None


def test_forgetting_leaves_neither_terms_nor_vectors(model, store, project):
    editing.forget(project, store(VITEST))
    assert database.rows("SELECT terms FROM search_entry") == [(b"",)]
    assert database.rows("SELECT * FROM search_vector") == database.rows("SELECT * FROM search_tokens") == []


def test_reindex_restores_lost_indexes(model, machine, project, store):
    store(VITEST)
    for table in ("search_entry", "search_vector"):
        database.execute(f"DELETE FROM {table}")
    assert searching.search(project, "jest").matches == []
    assert machine.json("reindex")["memories"] == 1
    assert searching.search(project, "jest").matches and lacking(project) == []


def test_the_runtime_reports_to_nobody(model, machine):
    """With its telemetry on, ONNX Runtime leaves a device id in the user's home."""
    machine.somtum("remember", VITEST)
    assert sorted(path.name for path in machine.home.iterdir()) == [".gitconfig", ".somtum"]
