"""Estimates Somtum's share of the bill of real sessions, had it been installed with these memories.

    python benchmarks/share.py MEMORIES.jsonl TRANSCRIPTS_FOLDER

Each session's prompts and tool calls go through the real recall, and what it adds is priced in the requests that
followed. A subagent with no file of its own is made up from its parent's summary of it: its tool calls and its last
context. Extraction is priced from `backfill --dry-run`.
"""

import json
import math
import os
import sys
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from measuring import throwaway_machine
from rig import embedding
from rig.machine import CLOSED_URL
from somtum import (
    Compaction,
    PreRead,
    PromptSubmit,
    Request,
    SessionStart,
    Settings,
    ToolResult,
    Turn,
    Usage,
    projects,
    registry,
)
from somtum.features.usage import breakdown, outlining
from somtum.features.usage.breakdown import Added
from somtum.kit import jsonl
from somtum.llm import prices
from somtum.runtime import dispatch, injection
from somtum.sessions import catalog
from somtum.store import database
from somtum.text import tokens

TOKENIZER = 1.35
"""The vendors' counts over cl100k's, as in the budget's reservations."""
REQUESTS_A_CALL, FIRST_CONTEXT, OUTPUT = 0.75, 15_000, 450
"""Of a subagent, as in public sessions that have their files."""
EXTRACTOR, EXTRACTED = "claude-haiku-4-5", 600


def added(harness, project, event):
    blocks, _ = dispatch.respond(harness, event, project, math.inf)
    return round(tokens.count(injection.reply(blocks).context) * TOKENIZER)


def events(records, transcript, root):
    """Each with its time."""
    common, said = {"agent": transcript.agent, "session": transcript.path.stem, "directory": str(root)}, ""
    yield 0, SessionStart(**common)
    for record in records:
        if isinstance(record, Compaction):
            yield record.at, SessionStart(**common, compacted=True)
        elif isinstance(record, Turn):
            paths = tuple(str(root / each.removeprefix(f"{transcript.directory}/")) for each in record.paths)
            said = record.text if record.kind == "prose" else said
            if record.kind in ("prompt", "relayed"):
                yield record.at, PromptSubmit(**common, call=record.key, prompt=record.text, said=said)
            elif record.kind == "call" and record.action == "read":
                yield record.at, PreRead(**common, call=record.key, paths=paths)
            elif record.kind == "result" and record.action in ("run", "edit"):
                use = {name: getattr(record, name) for name in ("tool", "action", "command")}
                yield (
                    record.at,
                    ToolResult(**common, **use, call=record.key, paths=paths, output=record.text, said=said),
                )


def subagents(path, model):
    for number, line in enumerate(path.read_bytes().splitlines()):
        if b'"totalToolUseCount"' in line and (line := jsonl.decode(line, jsonl.OBJECT)):
            summary, at = line.get("toolUseResult") or {}, jsonl.seconds(line["timestamp"])
            count, cached = round(summary.get("totalToolUseCount", 0) * REQUESTS_A_CALL) + 1, 0
            last = max(summary.get("totalTokens", 0), FIRST_CONTEXT)
            for step in range(count):
                size = FIRST_CONTEXT + (last - FIRST_CONTEXT) * (step + 1) // count
                usage = {"cache_read": cached, "cache_write": size - cached, "output": OUTPUT}
                yield Request(
                    key="", at=at, model=summary.get("resolvedModel") or model, subagent=f"a{number}", **usage
                )
                cached = size


def main(memories, folder):
    with throwaway_machine() as machine:
        os.environ.clear()
        os.environ.update(machine.environ)
        rows = [json.loads(line) for line in memories.read_text(encoding="utf-8").splitlines()]
        rows = [{key: row[key] for key in ("kind", "title", "body", "files", "commands", "errors")} for row in rows]
        named = {name for row in rows for name in row["files"] if name[:1] != "/" and ".." not in name}
        leaves = (
            name for name in named if not any(other.startswith(name.rstrip("/") + "/") for other in named - {name})
        )
        machine.commit({name + "file" * name.endswith("/"): "" for name in leaves})
        (machine.folder / "memories.json").write_text(json.dumps(rows))
        embedding.with_model(machine)
        machine.somtum("import", machine.folder / "memories.json")
        for row in (row for row in rows if row["kind"] == "rule"):  # An imported rule is not taken as the user's.
            machine.somtum("remember", row["title"], "--kind", "rule")
        database.connect()
        project, total = projects.at(machine.project), Counter()
        for transcript in catalog.in_files(sorted(folder.iterdir())):
            harness = registry.harness(transcript.agent)
            records = list(harness.read(transcript.path))
            outline = outlining.read(records, (), transcript.directory, 0, Settings())
            if not outline.steps:
                continue
            happened = list(events(records, transcript, project.root))
            own = [Added(at, "", size) for at, event in happened if (size := added(harness, project, event))]
            theirs = list(subagents(transcript.path, outline.steps[0].model))
            names = sorted({each.subagent for each in theirs})
            charged = set(range(1, len(outline.steps) + 1))
            causes = breakdown.of(outline, charged, theirs, own, Settings()).causes
            total.update(bill=sum(causes.values()), own=causes.get("somtum", 0))
            total.update(sessions=1, subagents=len(names), tokens=sum(each.tokens for each in own))
            # A subagent's own calls are not known, so from its start it carries half of what its parent got later.
            on_cues = sum(each.tokens for each in own if each.at > outline.steps[0].at)
            given = [Added(0, name, added(harness, project, replace(happened[0][1], subagent=name))) for name in names]
            given += [Added(0, name, on_cues // 2) for name in names]
            total["in_subagents"] += breakdown.of(outline, set(), theirs, given, Settings()).causes.get("somtum", 0)
        machine.environ["ANTHROPIC_API_KEY"], machine.environ["ANTHROPIC_BASE_URL"] = "made-up", CLOSED_URL
        machine.somtum("config", "set", "extraction.backend", "anthropic")
        planned = [
            each["tokens"] for each in machine.json("backfill", folder, "--here", "--all", "--dry-run")["sessions"]
        ]
    extraction = prices.cost(EXTRACTOR, Usage(input=sum(planned), output=EXTRACTED * len(planned)), 2e9, Settings())
    bill = total["bill"]
    print(f"{total['sessions']} sessions, {total['subagents']} subagents: ${bill:,.2f}")
    print(f"text in sessions: {total['own'] / bill:.2%}, {total['tokens'] // total['sessions']:,} tokens each")
    print(f"extraction: {extraction / bill:.2%}")
    print(f"text in subagents: {total['in_subagents'] / bill:.2%}")
    print(f"in all: {(total['own'] + extraction + total['in_subagents']) / bill:.2%}")


if __name__ == "__main__":
    main(*(Path(each).resolve() for each in sys.argv[1:]))
