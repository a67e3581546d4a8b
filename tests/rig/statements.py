"""Write memories as the user and as capture would, in this process."""

from somtum.memory import lookup, write
from somtum.model import Evidence


def typed(project, title, **fields):
    return write.remember(project, write.Statement(title=title, origin="typed", by_user=True, **fields))


def captured(project, title, *, speaker="agent", quote=None, session="s1", **fields):
    evidence = Evidence(quote or title, speaker)
    statement = write.Statement(
        title=title,
        origin="captured",
        by_user=speaker == "user",
        evidence=evidence,
        agent="a",
        session=session,
        **fields,
    )
    return write.remember(project, statement)


def current(project):
    return {each.memory.title for each in lookup.listing(project)}
