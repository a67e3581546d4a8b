"""What the `history` tool tells an agent: short results first, then a passage or the hand-off on request."""

import time

from msgspec.structs import replace

from somtum.features.history import handoff, indexing, lookup, searching, sharing
from somtum.features.history.plugin import is_on
from somtum.hookspecs import Project
from somtum.model import Event, SomtumError
from somtum.sessions import catalog, queue
from somtum.store.history import Session
from somtum.text import excerpts, tokens

TOKENS = 1400
"""The most in one answer."""
_RESULTS = 5
_SNIPPET = 220
_NEIGHBOUR = 500
_LEAD_IN = 200
_INDEXING_SECONDS = 5
_LOOK_SECONDS = 60
_NO_SESSION = "There is no earlier session in this work tree that you can be given."
_looked: dict[str, float] = {}
"""When this process last listed each project's transcripts. In between, the hooks tell of new sessions."""


def answer(project: Project, caller: Event, query: str, session: str, turn: int, offset: int) -> tuple[str, list[str]]:
    """The text, and the keys of what it gives in full."""
    caller = _identified(caller, project)
    # The note of `handoff --to` still waits if the agent's hooks are not running.
    if not (query or session) and (asked := handoff.take_pending(caller, project)):
        return asked.note, [asked.addition().key]
    if not is_on(project.settings):
        raise SomtumError("History is off. The user can turn it on: somtum config set history.enabled true")
    allowed = sharing.may_have(caller, project)
    if not query and not turn:
        found = handoff.named(project, session, allowed) if session else handoff.latest(project, caller, allowed)
        return (found.note, [] if session else [found.addition().key]) if found else (_NO_SESSION, [])
    remark = _update(project)
    chosen = session and lookup.by_id(session, ((s.id, s) for s in lookup.sessions(project.id) if allowed(s)))
    if turn and not chosen:
        raise SomtumError("Give the session too, from a search's result.")
    if turn and chosen:
        return _passage(chosen, turn, offset), []

    def wanted(each: Session) -> bool:
        """The caller's own session holds the question, and would always come first."""
        if chosen:
            return each.id == chosen.id
        return allowed(each) and (each.agent, each.id) != (caller.agent, caller.session)

    results = searching.search(project, query, k=_RESULTS, only=wanted, length=_SNIPPET)
    rows = [
        f"- {lookup.heading(each.session, each.at)}  {_place(each)}  {excerpts.start(each.session.title, 60)}\n"
        f"  {each.marked(str)}"
        for each in results
    ]
    while tokens.estimate("\n".join(rows)) > TOKENS - 50:
        rows.pop()
    return "\n".join(
        [*rows, "To read one, give its session, turn and any offset." if rows else "No session matches."]
    ) + remark, []


def _place(found: searching.Found) -> str:
    """A long turn does not fit in one answer, so a passage far into it has an offset."""
    return f"turn {found.turn}" + (f" offset {found.offset - _LEAD_IN}" if found.offset > 4 * _LEAD_IN else "")


def _identified(caller: Event, project: Project) -> Event:
    """Some agents do not tell a tool which session calls it. It is the one whose transcript was just written."""
    if caller.session:
        return caller
    here = [
        each for each in queue.still_open() if each.agent == caller.agent and handoff.in_tree(each.directory, project)
    ]

    def active(each: Event) -> float:
        return max(catalog.modified(each.agent, each.transcript), queue.opened_at(each.agent, each.session) or 0)

    return replace(caller, session=max(here, key=active).session) if here else caller


def _update(project: Project) -> str:
    lately = time.monotonic() - _looked.get(project.id, -float("inf")) < _LOOK_SECONDS
    if left := indexing.update(project, seconds=_INDEXING_SECONDS, only_hooked=lately):
        queue.wake_worker()
        return f"\n{left:,} older sessions are still being indexed."
    if not lately:
        _looked[project.id] = time.monotonic()
    return ""


def _passage(session: Session, turn: int, offset: int) -> str:
    """The turn from `offset` on. If all of that fits, then as many of its neighbours as fit, the later ones first."""
    near = {each.turn: each for each in lookup.turns(session, turn, reach=12)}
    head = f"{lookup.heading(session)}  {session.length:,} turns"
    left, asked = TOKENS - tokens.estimate(head), near.pop(turn)
    if offset >= len(asked.text):
        raise SomtumError(f"That turn has {len(asked.text):,} characters. Give a smaller offset.")
    text = "…" * bool(offset) + asked.text[offset:]
    if tokens.estimate(_row(asked, text)) > left:
        while tokens.estimate(_row(asked, text)) > left - 20:
            text = text[: len(text) * 9 // 10]
        return f"{head}\n{_row(asked, text)}…\nIt goes on at turn {turn} offset {offset + len(text) - bool(offset)}"
    rows = {turn: _row(asked, text)}
    left -= tokens.estimate(rows[turn])
    for number in sorted(near, key=lambda number: number - turn if number > turn else 2 * (turn - number) - 0.5):
        row = _row(near[number], excerpts.ends(near[number].text, _NEIGHBOUR))
        if (left := left - tokens.estimate(row) - 1) < 0:
            break
        rows[number] = row
    return "\n".join([head, *(rows[number] for number in sorted(rows))])


def _row(shown: lookup.Shown, text: str) -> str:
    return f"[{shown.turn}] {shown.role}: " + "\n  ".join(text.splitlines())
