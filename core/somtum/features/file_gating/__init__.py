"""File gating: a summary in place of the first whole read of a file."""
