"""The three doors. Every model call, every added text and every outside text passes one, so none is forgotten."""
