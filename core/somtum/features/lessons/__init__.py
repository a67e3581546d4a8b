"""Lessons: notes in gptme's format, added when they match, under a budget."""
