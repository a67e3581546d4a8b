"""The project whose data each release leaves under tests/store/released."""

REMOTE = "git@git.invalid:team/shop.git"
FILES = {"invoice.py": "def total(cents):\n    return sum(cents)\n"}
REPORTS = ("export --include-deleted", "config get", "sessions", "stats", "usage --by session", "tokens captured")
