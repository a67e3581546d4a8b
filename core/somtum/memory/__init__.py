"""Memories: writing, duplicates, visibility, search, import and export."""
