"""Somtum's plugin inside gptme. `somtum init` copies it there, and overwrites any change to the copy.

It imports only the standard library and gptme, whose pins conflict with Somtum's, and runs on Python 3.10.
gptme finds `hooks/`, `tools/` and `commands/` by name.
"""
