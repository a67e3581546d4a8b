"""Features that put less into an agent's context, or keep it from redoing work."""
