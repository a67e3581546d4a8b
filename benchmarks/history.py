"""History search: how often the right session is found, and what indexing and searching cost.

    history.py questions FOLDER=COUNT=QUESTIONS.jsonl ...    FOLDER holds transcripts 000.jsonl, 001.jsonl, ...
    history.py locomo CONVERSATION.json ...
    history.py speed COPIES FOLDER ...

A question is {"query": ..., "sessions": [numbers]}, and only the first COUNT transcripts are indexed.
"""

import contextlib
import json
import os
import re
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime
from pathlib import Path

import psutil

from measuring import Cost, median_call, median_run, run_once, throwaway_machine
from rig.embedding import with_model
from rig.machine import SOMTUM
from rig.mcp_client import McpClient
from rig.sessions import Session
from somtum import projects
from somtum.features.history import indexing, searching
from somtum.sessions import catalog
from somtum.store import database

SETTINGS = "extraction: {enabled: false}\nhistory: {enabled: true, max_age_days: 100000}\n"
QUERIES = [
    "why was my commit blocked when the tests were green?",
    "lint failures",
    "how did we speed up the slow sync last month?",
    "error: cannot find module",
    "internal/syncer/syncer.go",
]


def copy_sessions(machine, files, copy=0):
    """Into the agents' folders, as sessions of the machine's project. Returns their ids by file."""
    ids = {}
    for transcript in catalog.in_files(files):
        id = transcript.session[:-4] + f"{copy:04x}" if copy else transcript.session
        text = transcript.path.read_bytes().replace(transcript.directory.encode(), bytes(machine.project))
        folder = {"codex": ".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-"}
        target = machine.home / f"{folder.get(transcript.agent, '.claude/projects/p/')}{id}.jsonl"
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text.replace(transcript.session.encode(), id.encode()))
        ids[transcript.path] = id
    return ids


def places(fill):
    """For each question that `fill` gives, the place of the first right session: by words, and with the model."""
    with throwaway_machine() as machine:
        os.environ.clear()
        os.environ.update(with_model(machine).environ)
        machine.configure(SETTINGS)
        questions = fill(machine)
        database.connect()
        indexing.update(project := projects.at(machine.project))
        found = {}
        for name, more in (("words alone", "retrieval: {strategy: bm25}"), ("with the model", "")):
            machine.configure(SETTINGS + more)
            found[name] = [
                next((n for n, each in enumerate(searching.search(project, query)) if each.session.id in right), 99)
                for query, right in questions
            ]
        database.db.close()
        return found


def labelled(machine, argument):
    folder, count, questions = argument.split("=")
    ids = copy_sessions(machine, sorted(Path(folder).resolve().glob("*.jsonl"))[: int(count)])
    numbered = {int(path.stem): id for path, id in ids.items()}
    asked = map(json.loads, Path(questions).read_text(encoding="utf-8").splitlines())
    return [(each["query"], {numbered.get(number) for number in each["sessions"]}) for each in asked]


def locomo(machine, path):
    """Each dialogue is a project, each turn is "Speaker: text", and any session with evidence counts."""
    data, ids = json.loads(Path(path).read_text(encoding="utf-8")), {}
    for name in filter(re.compile(r"session_\d+").fullmatch, data):
        at = datetime.strptime(data[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").timestamp()
        session = Session(machine, str(uuid.uuid4()), at=at)
        for turn in data[name]:
            (session.user if turn["speaker"] == data["speaker_a"] else session.agent)(
                f"{turn['speaker']}: {turn['text']}"
            )
        ids[name.removeprefix("session_")] = session.id
    asked = [(each["question"], re.findall(r"D:?(\d+)", " ".join(each["evidence"]))) for each in data["qa"]]
    return [(question, set(map(ids.get, evidence))) for question, evidence in asked if evidence]


def accuracy(fill, arguments):
    results = {
        Path(each.split("=")[0]).name: places(lambda machine, each=each: fill(machine, each)) for each in arguments
    }
    results["all"] = {how: [n for each in results.values() for n in each[how]] for how in next(iter(results.values()))}
    for name, result in results.items():
        for how, found in result.items():
            first, five = (sum(n < most for n in found) / len(found) for most in (1, 5))
            print(f"{name}, {len(found):,} questions, {how}: first {first:.1%}, in the top five {five:.1%}")


def first_index(machine):
    """Its time, and the most memory that all of its processes held at once."""
    with ThreadPoolExecutor(1) as pool:
        run, peak = pool.submit(run_once, machine, SOMTUM, "history", "search", "zzzzqqqq"), 0
        while not wait([run], timeout=0.2).done:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in psutil.Process().children(recursive=True)))
    return Cost(run.result().ms, max(peak / 2**20, run.result().mb))


def speed(copies, folders):
    with throwaway_machine() as machine:
        with_model(machine).configure(SETTINGS)
        for copy in range(copies):
            copy_sessions(machine, [path for folder in folders for path in sorted(Path(folder).glob("*.jsonl"))], copy)
        sizes = [path.stat().st_size for path in machine.home.rglob("*.jsonl")]
        first = first_index(machine)
        disk = sum(path.stat().st_size for path in machine.somtum_home.glob("somtum.db*"))
        print(f"{len(sizes):,} sessions, {sum(sizes) / 1e6:,.0f} MB")
        print(f"first index: {first}, {sum(sizes) / 1e3 / first.ms:.0f} MB/s, {disk / sum(sizes):.1%} on disk")
        for query in QUERIES[:2]:
            print(f'command, "{query}": {median_run(machine, SOMTUM, "history", "search", query)}')
        with McpClient(machine) as client:
            client.call("history", {"query": "warm up"})
            print(f"tool: {median_call(lambda query: client.call('history', {'query': query}), QUERIES)}")
        print(f"handoff: {median_run(machine, SOMTUM, 'handoff')}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["questions", *arguments]:
            accuracy(labelled, arguments)
        case ["locomo", *arguments]:
            accuracy(locomo, arguments)
        case ["speed", copies, *folders]:
            speed(int(copies), folders)
        case _:
            sys.exit(__doc__)
