"""Where Codex keeps its files."""

import os
from collections.abc import Mapping
from pathlib import Path


def home(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def config_file(environ: Mapping[str, str] = os.environ) -> Path:
    return home(environ) / "config.toml"
