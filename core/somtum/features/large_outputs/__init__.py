"""Large outputs: saved whole, and shown by their ends and their errors."""
