"""`sessions`."""

import os
import time
from collections import Counter
from collections.abc import Sequence

import click
import msgspec

from somtum.cli import options, output
from somtum.features.capture import receipts
from somtum.features.capture.receipts import Receipt, Summary
from somtum.kit.wording import plural

_SHOWN = 30
_SHORT_ID = 8


@click.command()
@click.argument("id", required=False)
@click.option("--all", "everything", is_flag=True, help=f"List all, not just the latest {_SHOWN}.")
@options.as_json
def sessions_command(id: str | None, everything: bool, as_json: bool) -> None:
    """Show the status of each session of this project.

    With an ID: what was added at each prompt, what was captured, and by which backend.
    """
    project = options.project()
    if id is None:
        sessions = receipts.sessions(project)
        output.json(sessions) if as_json else _show_list(sessions, everything)
        return
    receipt = receipts.receipt(project, id)
    if as_json:
        parts = msgspec.structs.asdict(receipt)
        output.json(msgspec.structs.asdict(parts.pop("session")) | parts)
    else:
        _show_receipt(receipt)


def when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at)) if at else "unknown"


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """Each as short as stays unique. A name that a person can read, unlike a UUID, stays whole."""
    ordered = ["", *sorted(set(ids)), ""]
    short: dict[str, str] = {}
    for before, id, after in zip(ordered, ordered[1:], ordered[2:], strict=False):
        shared = max(len(os.path.commonprefix([id, other])) for other in (before, after))  # noqa: RUF071
        short[id] = id if id.strip("0123456789abcdef-") else id[: max(_SHORT_ID, shared + 1)]
    return short


def _state(session: Summary) -> str:
    return session.label.replace("_", " ")


def _show_list(sessions: list[Summary], everything: bool) -> None:
    if not sessions:
        output.line("This project has no sessions yet.")
        return
    ids, shown = short_ids([each.id for each in sessions]), sessions if everything else sessions[:_SHOWN]
    output.table(
        ["*session", "agent", "last active", "state", ">memories"],
        [(ids[each.id], each.agent, when(each.at), _state(each), each.memories) for each in shown],
    )
    if len(shown) < len(sessions):
        output.line(f"And {len(sessions) - len(shown):,} earlier: somtum sessions --all", dim=True)
    show_unfinished([each for each in sessions if each.state in ("waiting", "failed")])
    if any(each.state == "not_backfilled" for each in shown):
        output.line("To extract past sessions: somtum backfill", dim=True)


def show_unfinished(sessions: list[Summary]) -> None:
    """Reasons that differ only in their figures are one reason."""
    kinds = [(each.state, "".join(filter(str.isalpha, each.reason))) for each in sessions]
    examples = dict(zip(kinds, sessions, strict=True))
    for kind, count in Counter(kinds).items():
        state, reason = examples[kind].state, examples[kind].reason
        retry = " To try again: somtum capture --retry" if state == "failed" else ""
        output.paragraph(f"{plural(count, 'session')} {state}. {reason}{retry}", colour="yellow")


def _show_receipt(receipt: Receipt) -> None:
    session = receipt.session
    output.line(f"{session.id} ({session.agent})", bold=True)
    output.paragraph(f"{_state(session).capitalize()}. {session.reason}")
    if session.next_step:
        output.line(f"Next: {session.next_step}")
    output.line(session.path or "", dim=True)
    output.line("\nAdded to its context" if receipt.added else "\nNothing was added to its context.", bold=True)
    for occasion in receipt.added:
        output.line(f"  {when(occasion.at)}  {'about ' * occasion.estimated}{plural(occasion.tokens, 'token')}")
        for item in occasion.items:
            output.paragraph(item.title + " (did not fit)" * item.dropped, label=f"    {item.section:<9} ")
    through = f", through {session.backend}" if session.backend else ""
    output.line(f"\n{'Captured' if receipt.captured else 'Nothing was captured'}{through}", bold=True)
    for memory in receipt.captured:
        fate = " (forgotten)" if memory.deleted_at else " (superseded)" if memory.superseded_by else ""
        output.paragraph(memory.title + fate, label=f"  {memory.id[:_SHORT_ID]}  {memory.kind:<9} ")
    for memory in receipt.confirmed:
        output.paragraph(memory.title, label=f"  {memory.id[:_SHORT_ID]}  {'repeated':<9} ")
    if receipt.rejected:
        output.line("\nRejected", bold=True)
    for fact in receipt.rejected:
        for text in filter(None, (fact.title, fact.quote and f'Quote: "{fact.quote}"')):
            output.paragraph(text, label="  ")
        output.paragraph(fact.reason, label="    " if fact.title or fact.quote else "  ", colour="yellow")
    if receipt.calls:
        output.line()
        output.table(
            ["model call", "backend", "*model", "state", ">tokens"],
            [
                (when(call.at), call.backend, call.model or "", call.state, f"{'~' * call.estimated}{call.total:,}")
                for call in receipt.calls
            ],
        )
