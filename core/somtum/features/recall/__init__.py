"""Recall: choose the few memories that are worth adding to an agent's context."""
