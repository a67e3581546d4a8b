"""Bring in the memories of other tools."""
