"""Getting the embedding model, and making the memories' vectors."""

from somtum.hookspecs import Project


def prepare(project: Project) -> str:
    """Fetch the model if it is wanted and missing, embed what lacks a vector, and say how recall will work."""
    return "There is no embedding model, so recall goes by words alone."
