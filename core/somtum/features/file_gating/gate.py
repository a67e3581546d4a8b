"""Answer a read with a summary, and meter what came of it."""

from somtum.features.file_gating import sources
from somtum.hookspecs import Project
from somtum.llm import payers
from somtum.model import Addition, Event, Finding, PreRead, Section
from somtum.projects import file_paths
from somtum.store import database, ledger, seen_events, summaries
from somtum.store.ledger import Total

SECTION = Section(name="gating", replaces_result=True)
MIN_READS = 10

_SUBJECT = "file gating"
_KINDS: tuple[ledger.EntryKind, ...] = ("withheld", "added", "reread")


def shown(name: str, summary: str, by_rule: bool) -> str:
    what = "an outline made by rule, which may miss things" if by_rule else "a model's summary"
    return f"This is not {name} itself, but {what}. Reading it again gives the whole file.\n{summary}"


def offer(event: PreRead, project: Project) -> list[Addition]:
    """Only for a session's first whole read of the file. One that was let through also counts as that."""
    if not event.replaceable or not (name := file_paths.name_of(event.paths[0], event.directory, project.root)):
        return []
    if (earlier := seen_events.earlier(event, "read", name)) and not (event.call and earlier.call == event.call):
        return []
    known = summaries.of_file(project.id, name)
    source = sources.read(project.root / name) if known else None
    summary = next((each for each in known if source and each.hash == source.hash and each.text), None)
    seen_events.first(event, "read", name, size=summary.tokens if summary else 0)
    settings = project.settings
    if not (source and summary) or summary.tokens < settings.file_gating.min_file_size_tokens:
        return []
    if file_paths.is_excluded(name, settings):
        return []
    from somtum.text.redaction import redact

    text = redact(shown(name, summary.text, summary.by_rule), settings)
    key, label = seen_events.key(event, "gated", name), redact(name, settings)
    return [Addition(section=SECTION, key=key, text=text, label=label, withheld=redact(source.text, settings))]


def note_reads(event: Event, paths: tuple[str, ...], project: Project) -> None:
    """Any later read of a gated file, even of a part, gives back all that was saved. It does so once."""
    for name in filter(None, (file_paths.name_of(path, event.directory, project.root) for path in paths)):
        first = seen_events.earlier(event, "read", name)
        if not (first and first.size) or (event.call and first.call == event.call):
            continue
        key = seen_events.key(event, "gated", name)
        # Injection may have refused the summary.
        if gated := [item for item in ledger.session_items(event.agent, event.session) if item.key == key]:
            with database.writing():
                if seen_events.first(event, "reread", name):
                    ledger.note(event, project.id, SECTION.name, "reread", first.size, gated[0].label)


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
