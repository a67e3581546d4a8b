"""Sharing memories between machines, through git or PostgreSQL."""
