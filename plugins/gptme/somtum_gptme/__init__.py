"""Somtum's harness for gptme."""
