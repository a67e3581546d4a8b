"""Measure capture on a folder of sessions: python benchmarks/capture.py FOLDER [--show]

It runs the real `somtum backfill`, once against the scripted server and once with `local`. In the folder or above it:

facts.jsonl    {"file", "fact", "evidence": [{"quote"}]}: facts worth keeping, any one quote of which shows it
expected.json  {file: {"baseline_rule": {"cl100k"}}}: the baseline, where it was counted independently

Without the second, the baseline is counted here, from the turns that the harnesses read.
"""

import argparse
import json
import os
import re
from pathlib import Path

from measuring import run_once, throwaway_machine
from rig.machine import SOMTUM
from rig.model_server import ModelServer
from rig.sessions import answer, fact, use_server
from somtum import Turn, registry
from somtum.sessions import catalog, digest
from somtum.settings import Settings
from somtum.text import tokens
from somtum.text.redaction import redact


def flat(text):
    return " ".join(re.sub(r"[`*]", "", text).split()).casefold()


def labels(folder):
    """The facts and the baselines, by each transcript's path."""
    for place in (folder, *folder.parents):
        if (place / "facts.jsonl").exists():
            rows = map(json.loads, (place / "facts.jsonl").read_text(encoding="utf-8").splitlines())
            facts = [row | {"path": place / row["file"]} for row in rows]
            expected = place / "expected.json"
            sizes = json.loads(expected.read_text(encoding="utf-8")) if expected.exists() else {}
            baselines = {place / name: (row["baseline_rule"] or {}).get("cl100k") for name, row in sizes.items()}
            return [row for row in facts if row["path"].is_relative_to(folder)], baselines
    return [], {}


def turns(transcript):
    return [each for each in registry.harness(transcript.agent).read(transcript.path) if isinstance(each, Turn)]


def baseline(transcript):
    limits = {"result": 1000, "call": 300}
    texts = (f"{turn.tool * (turn.kind == 'call')} {turn.text[: limits.get(turn.kind)]}" for turn in turns(transcript))
    return tokens.count("\n".join(texts))


def busy_extractor(seen):
    """Stores long titles, so that later requests also carry their list of known memories."""
    said = re.findall(r"^AGENT: (.{60,200})", seen.text, re.MULTILINE)
    return answer(*(fact(line, line) for line in said[:10]))


def requests(transcripts):
    """All the text of each session's requests: system prompt, schema, known memories and digest."""
    server, sent = ModelServer(), {}
    with throwaway_machine() as machine:
        use_server(machine, server, more="  min_new_tokens: 0\nbudget:\n  daily_tokens: 1000000000")
        server.script = busy_extractor
        for transcript in transcripts:
            machine.somtum("backfill", transcript.path, "--here", "-y")
            bodies, server.requests = [seen.body for seen in server.requests], []
            sent[transcript.path] = "\n".join(
                "\n".join([*(message["content"] for message in body["messages"]), json.dumps(body["response_format"])])
                for body in bodies
            )
    server.close()
    return sent


def dropped_words(transcript, sent):
    prompts = (turn.text for turn in turns(transcript) if turn.kind == "prompt" and len(turn.text) <= digest.HUGE_PASTE)
    words = [word for text in prompts for word in re.findall(r"\w+", redact(text, Settings()))]
    return len(words), len(set(words) - set(re.findall(r"\w+", sent)))


def shows(memory, row):
    """Whether the memory rests on a passage that was labelled as evidence for this fact."""
    passages = [flat(memory["evidence"]["quote"]), flat(memory["title"]), flat(memory["body"])]
    quotes = [flat(evidence["quote"]).rstrip(".") for evidence in row["evidence"]]
    return any(quote in passage or (len(passage) > 20 and passage in quote) for quote in quotes for passage in passages)


def measure_local(folder, transcripts, facts, show):
    with throwaway_machine() as machine:
        cost = run_once(machine, SOMTUM, "backfill", folder, "--here", "-y")
        stored = machine.json("export")
    sessions = {transcript.path: transcript.session for transcript in transcripts}
    pairs = [(m["id"], r["fact"]) for m in stored for r in facts if m["session"] == sessions[r["path"]] and shows(m, r)]
    labelled, found = {id for id, _ in pairs}, {name for _, name in pairs}
    print(f"local             stored {len(stored)} memories, {len(labelled)} of them on labelled evidence; {cost}")
    if facts:
        print(f"local found       {len(found)} of {len(facts)} facts ({len(found) / len(facts):.0%})")
    for memory in stored if show else ():
        print(f"  {'*' if memory['id'] in labelled else ' '} {memory['kind']:<9}{memory['title']} | {memory['body']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("--show", action="store_true", help="list what local stored, and the evidence that was lost")
    arguments = parser.parse_args()
    with throwaway_machine() as machine:
        os.environ.update(machine.environ)
        transcripts = list(catalog.among([arguments.folder]))
        facts, baselines = labels(arguments.folder)
        sent = requests(transcripts)
        # A session whose baseline is given as null cannot be compared.
        sizes = {each.path: baselines[each.path] if each.path in baselines else baseline(each) for each in transcripts}
        compared = [path for path, size in sizes.items() if size]
        ours, theirs = sum(tokens.count(sent[path]) for path in compared), sum(sizes[path] for path in compared)
        print(f"sessions          {len(transcripts)}, of which {len(compared)} have a baseline (no subagent's file)")
        print(f"whole requests    {ours:,} tokens, {ours / theirs:.3f} of the baseline rule's {theirs:,}")
        lost = [row for row in facts if not any(flat(e["quote"]) in flat(sent[row["path"]]) for e in row["evidence"])]
        if facts:
            print(
                f"evidence kept     {len(facts) - len(lost)} of {len(facts)} facts ({1 - len(lost) / len(facts):.0%})"
            )
        for row in lost if arguments.show else ():
            print(f"  lost: {row['fact']}")
        typed, dropped = map(sum, zip(*(dropped_words(each, sent[each.path]) for each in transcripts), strict=True))
        print(f"typed words       {typed:,}, of which {dropped} were dropped")
        measure_local(arguments.folder, transcripts, facts, arguments.show)


if __name__ == "__main__":
    main()
