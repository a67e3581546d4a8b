"""Text processing: redaction, search terms, fingerprints, excerpts and token counts."""
