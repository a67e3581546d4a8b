"""Somtum's harness for claude_code."""
