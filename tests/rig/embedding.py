"""The real embedding model, downloaded once by Somtum's own code."""

import os
import shutil
import subprocess
import sys

from rig import programs

_FETCH = """
from somtum.search import encoder, model_files as models
from somtum.settings import Embeddings
models.fetch(Embeddings().model)
encoder.optimise(models.find(Embeddings().model))
"""


def models_folder():
    def fill(folder):
        environ = programs.OUTER_ENVIRON | {"SOMTUM_HOME": str(folder), "HF_HOME": str(folder / "hub")}
        done = subprocess.run([sys.executable, "-c", _FETCH], env=environ, capture_output=True, text=True)
        if done.returncode:
            programs.missing(f"could not fetch the embedding model: {done.stderr[-300:]}")

    return programs.cached("embedding", fill) / "models"


def _link(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def with_model(machine):
    """Give a machine the model, as `init` would. The files may be the cache's own: replace them, never edit them."""
    machine.somtum_home.mkdir(mode=0o700, exist_ok=True)
    shutil.copytree(models_folder(), machine.somtum_home / "models", copy_function=_link)
    return machine
