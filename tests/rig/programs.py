"""The real programs and data that tests need, installed once into a cache."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from somtum.text.tokens import VOCABULARY_FILE

OUTER_ENVIRON = dict(os.environ)
"""As it was before any test cleaned it. Installers need its package settings."""
REPOSITORY = Path(__file__).parents[2]
CACHE = Path(OUTER_ENVIRON.get("SOMTUM_TEST_CACHE") or REPOSITORY / ".cache")


def missing(reason):
    (pytest.fail if OUTER_ENVIRON.get("CI") == "true" else pytest.skip)(reason)


def system_program(name, *also_in):
    found = shutil.which(name, path=os.pathsep.join([OUTER_ENVIRON["PATH"], *map(str, also_in)]))
    return Path(found) if found else missing(f"{name} is not installed")


def cached(name, fill):
    """A folder that `fill(folder)` has filled, once for all test processes."""
    folder = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not (folder / ".ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / ".ready").touch()
    return folder


def install(*command):
    done = subprocess.run(list(map(str, command)), env=OUTER_ENVIRON, capture_output=True, text=True)
    if done.returncode:
        missing(f"could not install: {done.stderr[-800:]}")


def npm_program(package, version, name):
    def fill(folder):
        install(
            system_program("npm"),
            "install",
            "--prefix",
            folder,
            "--no-audit",
            "--no-fund",
            f"{package}@{version}",
        )

    return cached(f"{name}-{version}", fill) / "node_modules" / ".bin" / name


def python_program(package, version, name):
    """In an environment of its own."""

    def fill(folder):
        install(sys.executable, "-m", "venv", "--without-pip", folder)
        uv = [sys.executable, "-m", "uv", "pip", "install", "--compile-bytecode"]
        install(*uv, "--python", folder / "bin" / "python", f"{package}=={version}")

    return cached(f"{name}-{version}", fill) / "bin" / name


def vocabulary():
    """A folder for TIKTOKEN_CACHE_DIR."""

    def fill(folder):
        package = importlib.util.find_spec("tiktoken_ext").submodule_search_locations
        source = next(file for place in package for file in Path(place).glob("data/cl100k_base.tiktoken"))
        shutil.copy(source, folder / VOCABULARY_FILE)

    return cached("tiktoken", fill)
