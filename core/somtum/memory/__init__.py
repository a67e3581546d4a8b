"""Keeping memories true: storing, merging, replacing, and judging which hold here and now."""
