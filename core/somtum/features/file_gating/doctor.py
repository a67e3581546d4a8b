"""What `doctor` says of file gating."""

from somtum.hookspecs import Project
from somtum.llm import payers
from somtum.model import Finding
from somtum.store import ledger, summaries
from somtum.store.ledger import Total

MIN_READS = 10

_SUBJECT = "file gating"
_KINDS: tuple[ledger.EntryKind, ...] = ("withheld", "added", "reread")


def findings(project: Project) -> list[Finding]:
    totals = ledger.totals(project.id)
    avoided, shown, reread = (totals.get(("gating", kind), Total()) for kind in _KINDS)
    found: list[Finding] = []
    if avoided.count >= MIN_READS and (loss := shown.tokens + reread.tokens - avoided.tokens) > 0:
        message = f"It has lost {loss:,} tokens: {reread.count:,} of {avoided.count:,} gated files were read anyway."
        found.append(Finding("advice", _SUBJECT, message, "somtum config set file_gating.enabled false"))
    if held := [each for each in summaries.waiting() if each.project == project.id and each.reason]:
        message = f"{len(held):,} waiting for a summary. {held[0].reason}"
        found.append(Finding("advice", _SUBJECT, message, "somtum capture"))
    local = project.settings.extraction.backend == payers.LOCAL
    how = "With the local backend, a summary is only an outline of definitions. " if local else ""
    return found or [Finding("ok", _SUBJECT, f"{how}Files summarised: {summaries.count(project.id):,}.")]
