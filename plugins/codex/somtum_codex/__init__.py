"""Somtum's harness for codex."""
