"""The one wrapper around git, and what Somtum reads from a repository."""
