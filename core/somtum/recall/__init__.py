"""From a prompt to ranked memories, and from those to the few that are worth their tokens."""
