"""Count the agents' requests into the store, so that the history outlives the transcripts.

Reading a request twice is harmless: it is stored once under its key, and a transcript's version and bookmark only
with or after its requests.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from somtum import config, projects, registry
from somtum.config import home
from somtum.git import checkout
from somtum.hookspecs import Harness
from somtum.kit.jsonl import identity
from somtum.llm import limits, prices
from somtum.model import Limit, Request, Transcript
from somtum.sessions import reader
from somtum.sessions.requests import counted, distinct, merged
from somtum.settings import Settings
from somtum.store import calls, database
from somtum.store import projects as stored_projects
from somtum.store import usage as stored
from somtum.store.usage import Charge

_BATCH = 2000
"""Requests in one transaction: few enough that a hook never waits long for the database."""


class File(Struct, frozen=True):
    written_at: float
    path: bytes
    version: str
    counted_before: bool
    bookmark: bytes | None = None


class Part(Struct, frozen=True):
    """Some requests of one file. The last part carries the file, and so marks it as read."""

    transcript: Transcript | None
    requests: dict[str, Request]
    file: File | None = None
    limits: list[Limit] = []


Progress = Callable[[list[File]], Iterable[File]]
"""Goes through one agent's changed files, and may show how far it is."""


def scan(progress: Progress = iter) -> list[str]:
    """Bring the store up to date. Returns what could not be read, which is tried again next time."""
    database.connect()
    settings, project_of = config.load(), cache(_project_of)
    _reprice(settings)
    unread: list[str] = []
    for harness in registry.harnesses().values():
        batch: list[Part] = []
        size = 0
        for part in _parts(harness, progress, unread):
            batch.append(part)
            size += len(part.requests) + 5
            if size >= _BATCH:
                _store(harness.name, batch, project_of, settings)
                batch, size = [], 0
        if batch:
            _store(harness.name, batch, project_of, settings)
    prices.keep([*stored.tariffs(), *calls.models()])
    return unread


def _changed(harness: Harness) -> list[File]:
    """Oldest first, so that a request which an unmarked fork copied stays with the session that made it."""
    before = stored.versions(harness.name)
    changed: list[File] = []
    for path, version in harness.versions():
        name, tag = os.fsencode(path), identity(version.tag)
        if (old := before.pop(name, None)) != tag:
            changed.append(File(version.modified_at, name, tag, counted_before=old is not None))
    if before:
        with database.writing():
            stored.forget_files(harness.name, before)
    return sorted(changed, key=lambda file: (file.written_at, file.path))


def _parts(harness: Harness, progress: Progress, unread: list[str]) -> Iterator[Part]:
    def give_up(name: str, error: Exception) -> None:
        home.log_failure(f"reading {name}", error)
        unread.append(name)

    try:
        changed = _changed(harness)
    except database.Error:
        raise
    except Exception as error:  # noqa: BLE001 - a harness is a plugin
        return give_up(f"the transcripts of {harness.title}", error)
    for file in progress(changed):
        try:
            yield from _read(harness, file)
        except FileNotFoundError:
            continue  # The agent has just deleted or archived it.
        except Exception as error:  # noqa: BLE001
            give_up(os.fsdecode(file.path), error)
    return None


def _read(harness: Harness, file: File) -> Iterator[Part]:
    path = Path(os.fsdecode(file.path))
    transcript = harness.describe(path)
    found: list[Request] = []
    windows: list[Limit] = []
    start = stored.bookmark(harness.name, file.path) if file.counted_before else None
    reading = reader.Reading(harness.name, path, start, turns=False)
    for record in reading if transcript else ():
        if request := counted(record, file.written_at):
            found.append(
                replace(request, subagent=transcript.subagent) if transcript and transcript.subagent else request
            )
            if len(found) == _BATCH:
                yield Part(transcript, distinct(found))
                found = []
        elif isinstance(record, Limit):
            windows.append(record)
    yield Part(transcript, distinct(found), replace(file, bookmark=reading.bookmark), windows)


def _store(agent: str, parts: list[Part], project_of: Callable[[str], str | None], settings: Settings) -> None:
    # Git and the price table are slow, so they are asked before the transaction.
    owners = [project_of(part.transcript.directory or "") if part.transcript else None for part in parts]
    models = {request.model for part in parts for request in part.requests.values()}
    tariffs = {model: prices.tariff(model, settings) for model in models}
    limits.record(agent, (limit for part in parts for limit in part.limits))
    with database.writing():
        keys = (key for part in parts for each in part.requests.values() for key in (each.key, each.replaces) if key)
        before = {charge.request.key: charge for charge in stored.with_keys(agent, keys)}
        after = dict(before)
        for part, project in zip(parts, owners, strict=True):
            session, subagent = None, bool(part.transcript and part.transcript.subagent)
            if transcript := part.transcript:
                id, directory = _storable(transcript.session), transcript.directory and _storable(transcript.directory)
                session = stored.save_session(agent, id, directory, project, subagent)
                for request in part.requests.values():
                    _put(after, Charge(agent, session, subagent, request))
            if file := part.file:
                stored.mark_counted(agent, file.path, file.version, session, subagent, file.bookmark)
        stored.remove(charge for key, charge in before.items() if charge != after.get(key))
        _add([charge for key, charge in after.items() if charge != before.get(key)], settings)
        for model, tariff in tariffs.items():
            _save_tariff(model, tariff, replace=False)


def _put(charges: dict[str, Charge], seen: Charge) -> None:
    request = replace(seen.request, replaces="")
    if old := charges.get(seen.request.replaces):
        # An old key may have stood for requests of several sessions. The row is all that is left of a deleted one's.
        copied = (old.request.at, old.request.context) == (request.at, request.context)
        if copied or old.session == seen.session:
            del charges[old.request.key]
            seen = replace(seen, session=old.session)
    seen = replace(seen, request=request)
    charges[request.key] = _with(charges[request.key], seen) if request.key in charges else seen


def _with(known: Charge, seen: Charge) -> Charge:
    # A subagent's file may repeat requests of its parent's.
    subagent = known.subagent and (seen.subagent or seen.session != known.session)
    thread = (seen if seen.subagent == subagent else known).request.subagent
    return replace(known, subagent=subagent, request=replace(merged(known.request, seen.request), subagent=thread))


def _add(charges: list[Charge], settings: Settings) -> None:
    stored.add((each, prices.cost(each.request.model, each.request, each.request.at, settings)) for each in charges)


def _save_tariff(model: str, tariff: prices.Tariff, *, replace: bool) -> None:
    stored.save_tariff(model, msgspec.json.encode(tariff), partial=prices.is_partial(tariff), replace=replace)


def _reprice(settings: Settings) -> None:
    """Price a model's requests again when its tariff has changed, in the settings or in the table."""
    for model, before in stored.tariffs().items():
        if msgspec.json.encode(tariff := prices.tariff(model, settings)) == before:
            continue
        stored.save_tariff(model, b"", replace=True)  # If this is cut off, no tariff passes for the one in force.
        last: str | None = ""
        while last is not None:
            with database.writing():
                page = stored.of_model(model, last, _BATCH)
                stored.remove(page)
                _add(page, settings)
            last = page[-1].request.key if page else None
        _save_tariff(model, tariff, replace=True)


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _project_of(directory: str) -> str | None:
    path = Path(directory)
    if not path.is_absolute():  # Such as another system's, which must not be read as below this directory.
        return None
    try:
        if path.is_dir():
            return projects.at(path).id
        for place in (path, *path.parents):
            known = stored_projects.lookup(f"path:{_storable(str(place))}")
            if known and (place == path or known[1]):  # Only a repository takes in its subdirectories.
                return known[0]
        return projects.at(path).id if checkout.find(path) else None
    except (OSError, ValueError):
        return None
