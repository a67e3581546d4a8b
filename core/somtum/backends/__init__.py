"""The backends that need no agent: two HTTP APIs, and `local`, which needs no model."""
