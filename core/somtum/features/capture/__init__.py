"""Capture: a transcript's new turns become a digest, and the digest becomes memories."""
