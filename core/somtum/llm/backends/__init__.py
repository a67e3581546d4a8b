"""The backends that call an HTTP API directly."""
