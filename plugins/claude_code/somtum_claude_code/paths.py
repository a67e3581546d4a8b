"""Where Claude Code keeps its files."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path


def folder(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def settings(environ: Mapping[str, str] = os.environ) -> Path:
    return folder(environ) / "settings.json"


def project_settings(directory: Path) -> list[Path]:
    """The one that outranks the other first."""
    return [directory / ".claude" / name for name in ("settings.local.json", "settings.json")]


def state(environ: Mapping[str, str] = os.environ) -> Path:
    """Holds the user's MCP servers, among much else."""
    return Path(environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser() / ".claude.json"


def managed_settings() -> list[Path]:
    """An administrator's settings, the one that outranks the others first."""
    native = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
    folder = Path(native.get(sys.platform, "/etc/claude-code"))
    return [*sorted(folder.glob("managed-settings.d/*.json"), reverse=True), folder / "managed-settings.json"]
