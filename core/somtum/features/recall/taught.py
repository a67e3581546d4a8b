"""Tell the user what the last session taught."""

import time

from somtum.features.recall.additions import Moment
from somtum.kit.wording import some_of
from somtum.memory import render
from somtum.model import Event, Notice
from somtum.store import recall_index, seen_events

_MAX_AGE = 30 * 86_400
_ANY_SESSION = Event(agent="", session="", directory="")


def notice(moment: Moment) -> list[Notice]:
    """Each memory is named once, so a session that taught nothing is followed by silence."""
    event = moment.event
    if event.subagent or event.trial or not moment.settings.notify:
        return []
    newest = recall_index.newest(moment.project.id, time.time() - _MAX_AGE)
    earlier = [
        memory for memory in newest if memory.session != event.session and memory.origin in ("captured", "agent")
    ]
    untold = [
        memory
        for memory in earlier
        if memory.session == earlier[0].session and not seen_events.earlier(_ANY_SESSION, "taught", memory.id)
        if moment.view.is_findable(memory) and seen_events.first(_ANY_SESSION, "taught", memory.id)
    ]
    if not untold:
        return []
    return [
        Notice(f"Somtum learned from the last session: {some_of(list(map(render.quoted, untold)))}. See: somtum review")
    ]
