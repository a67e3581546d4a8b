"""Where Claude Code keeps its files."""

import os
from collections.abc import Mapping
from pathlib import Path


def folder(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def settings(environ: Mapping[str, str] = os.environ) -> Path:
    return folder(environ) / "settings.json"


def state(environ: Mapping[str, str] = os.environ) -> Path:
    """Holds the user's MCP servers, among much else."""
    return Path(environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser() / ".claude.json"
