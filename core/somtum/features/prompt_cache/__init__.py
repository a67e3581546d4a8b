"""The prompt cache: the earlier answer to a repeated question, while its files are unchanged."""
