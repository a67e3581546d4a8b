"""What the savers cost in time, and what they could have saved in recorded sessions.

    python benchmarks/savers.py [--sessions FOLDER] [--lessons FOLDER]

A transcript does not hold its project's files, so the replay gives ceilings, not savings.
"""

import argparse
import itertools
import json
import os
import random
import statistics
from collections import Counter
from pathlib import Path

import psutil

from measuring import median_call, median_run, run_once, throwaway_machine
from rig.machine import SOMTUM
from rig.sessions import Session
from rig.stream import Stream
from somtum import Compaction, PromptSubmit, SessionStart, ToolResult, Turn, projects, registry
from somtum.features.file_gating import sources
from somtum.features.large_outputs import saving
from somtum.features.lessons import plugin as lessons
from somtum.features.prompt_cache import questions, write
from somtum.kit import fence
from somtum.runtime import injection
from somtum.store import database, ledger
from somtum.text import tokens

_RANDOM = random.Random(1)
_WORDS = ["".join(_RANDOM.choices("etaoinshrdlcumwfgypb", k=_RANDOM.randint(3, 9))) for _ in range(3000)]
_IDS = (f"id-{number}" for number in itertools.count())


def words(count):
    return " ".join(_RANDOM.choices(_WORDS, k=count))


def write_lessons(machine, count):
    """Each has four keywords, a wildcard and a pattern. Returns one keyword of each."""
    keywords = []
    for number in range(count):
        match = {"keywords": [*(words(2) for _ in range(4)), f"{words(1)} * {words(1)}"]}
        match["patterns"] = [rf"\b{words(1)}\s+(?:{words(1)}|{words(1)})\d*"]
        path = machine.project / "lessons" / f"topic{number % 20}" / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nmatch: {json.dumps(match)}\n---\n# Lesson {number}\n{words(250)}\n")
        keywords.append(match["keywords"][0])
    return keywords


def added_cost(without, with_lessons, prompts):
    def spent():
        return [sum(psutil.Process(each.process.pid).cpu_times()[:2]) for each in (without, with_lessons)]

    def taken(stream, prompt):
        return median_call(lambda text: stream.prompt(text, session=next(_IDS)), [prompt]).ms

    taken(without, "warm up"), taken(with_lessons, "warm up")
    before = spent()
    waited = statistics.median(taken(with_lessons, prompt) - taken(without, prompt) for prompt in prompts)
    bare, full = (after - start for after, start in zip(spent(), before, strict=True))
    return f"adds {waited:.1f} ms ({(full - bare) * 1000 / len(prompts):.1f} ms of processor time)"


def time_lessons(count):
    """Beside a machine with none, turn by turn, so that both meet the same load."""
    with throwaway_machine() as bare, throwaway_machine() as full:
        keywords = write_lessons(full, count)
        first = run_once(full, SOMTUM, "lessons", "list")
        later = median_run(full, SOMTUM, "lessons", "match", "x")
        print(f"{count:,} lessons: first parse {first}; `lessons match` {later}")
        prompts = {
            "no match": lambda: words(15),
            "one added": lambda: f"{words(15)} {_RANDOM.choice(keywords)}",
            "a 2 KB prompt": lambda: words(300),
        }
        with Stream(bare) as without, Stream(full) as with_lessons:
            for name, prompt in prompts.items():
                print(f"  warm hook, {name}: {added_cost(without, with_lessons, [prompt() for _ in range(200)])}")
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompts["one added"]()}
        for name, machine in (("none", bare), (f"{count:,}", full)):
            stdin = json.dumps(payload | {"cwd": str(machine.project)})
            print(f"  one-shot hook with {name}: {median_run(machine, SOMTUM, 'hook', 'claude-code', stdin=stdin)}")


def time_the_others():
    with throwaway_machine() as machine:
        machine.configure("file_gating: {enabled: true}\nlarge_outputs: {enabled: true}")
        source = "".join(f"def step_{number}():\n" + f"    # {words(9)}\n" * 12 for number in range(40))
        machine.commit({"a.py": source} | {f"src/{number // 50}/{number}.py": "" for number in range(2000)})
        Session(machine).user("What does a.py do?").read("a.py", source).agent(words(200)).hook("SessionEnd")
        searched = Session(machine).user("Who calls step_1?").read("a.py", source).tool("Grep", {"pattern": "step_1"})
        searched.agent(words(200)).hook("SessionEnd")
        machine.somtum("capture")
        output = {"stdout": "\n".join(words(10) for _ in range(300))}
        events = {
            "cached answer": ("UserPromptSubmit", {"prompt": "What does a.py do?"}),
            "cached answer that searched 2,000 files": ("UserPromptSubmit", {"prompt": "Who calls step_1?"}),
            f"gated read of {len(source) // 1000} KB": (
                "PreToolUse",
                {"tool_name": "Read", "tool_input": {"file_path": "a.py"}},
            ),
            "saved output of 20 KB": ("PostToolUse", {"tool_name": "Bash", "tool_response": output}),
        }
        with Stream(machine) as warm:
            for name, (event, fields) in events.items():

                def answered(hooks, event=event, fields=fields):
                    assert hooks.hook(event, session=next(_IDS), **fields), machine.log()

                resident, one_shot = median_call(answered, [warm] * 30), median_call(answered, [machine] * 5)
                print(f"{name}: warm {resident}; one-shot {one_shot}")
        print(f"`cache list`: {median_run(machine, SOMTUM, 'cache', 'list')}")


def transcripts(folder):
    """Each with its records, oldest first."""
    found = []
    for path in sorted(folder.rglob("*.jsonl")):
        for harness in registry.harnesses().values():
            if transcript := harness.describe(path):
                found.append((transcript, [each for each in harness.read(path) if isinstance(each, Turn | Compaction)]))
                break
    return sorted(found, key=lambda each: next((record.at for record in each[1] if record.at), 0))


def results(records):
    return [each for each in records if isinstance(each, Turn) and each.kind == "result"]


def events(transcript, records):
    """The hook events that the turns would have made."""
    common = {"agent": transcript.agent, "session": str(transcript.path), "directory": ""}
    for turn in records:
        if isinstance(turn, Compaction):
            yield SessionStart(**common, compacted=True)
        elif turn.kind in ("prompt", "relayed") and not (transcript.subagent or turn.subagent):
            yield PromptSubmit(**common, prompt=turn.text)
        elif turn.kind == "result" and not turn.failed:
            # Claude Code saves a longer output itself.
            replaceable = transcript.agent == "claude-code" and turn.tool == "Bash" and len(turn.text) <= 30_000
            use = {"tool": turn.tool, "action": turn.action, "command": turn.command, "output": turn.text}
            yield ToolResult(**common, **use, subagent=turn.subagent, replaceable=replaceable)


def replay_lessons(sessions, project):
    fired = unbounded = 0
    for transcript, records in sessions:
        matched = set()
        for event in events(transcript, records):
            if isinstance(event, SessionStart):
                ledger.end_context(event)
                matched.clear()
                continue
            hook = lessons.somtum_tool_result if isinstance(event, ToolResult) else lessons.somtum_prompt_submit
            offers = hook(event, project)
            unbounded += sum(tokens.count(each.text) for each in offers if (event.subagent, each.key) not in matched)
            matched |= {(event.subagent, each.key) for each in offers}
            fired += bool(
                injection.inject(event, project, offers, registry.harness(event.agent).max_reply_bytes).context
            )
    counts, added = ledger.item_counts(project.id), ledger.totals(project.id).get(("lessons", "added"), ledger.Total())
    print(
        f"lessons: fired {fired} times; {counts.get(('lessons', False), 0)} added ({added.tokens:,} tokens), "
        f"{counts.get(('lessons', True), 0)} dropped; all that matched come to {unbounded:,} tokens"
    )


def replay_cache(sessions):
    tally, cached = Counter(), set()
    for transcript, records in sessions:
        for exchange in write._exchanges(
            each for each in records if isinstance(each, Turn) and not transcript.subagent
        ):
            key = (transcript.directory, exchange.prompt.text.strip())
            tally["prompts"] += 1
            tally["questions"] += questions.is_self_contained(exchange.prompt.text)
            if key in cached:
                tally.update(hits=1, saved=sum(tokens.count(turn.text) for turn in exchange.looked))
            if exchange.cacheable:
                cached.add(key)
    print(
        f"prompt cache: of {tally['prompts']} prompts, {tally['questions']} are self-contained questions and "
        f"{len(cached)} cacheable; fired {tally['hits']} times; at most {tally['saved']:,} tokens saved"
    )


def replay_gating(sessions, project):
    """A summary is taken to cost nothing, and a file that an earlier session touched to be unchanged since."""
    touched_by, reads = {}, []
    for transcript, records in sessions:
        uses = [turn for turn in results(records) if turn.action in ("read", "edit") and not turn.failed]
        seen = set()
        for index, turn in enumerate(uses):
            for path in turn.paths:
                file = Path(transcript.directory or "", path)
                known = touched_by.setdefault(file, transcript.session) != transcript.session
                if (turn.whole or turn.action == "edit") and (turn.subagent, file) not in seen:
                    seen.add((turn.subagent, file))
                    size = tokens.count(turn.text) if turn.whole and len(turn.text) <= sources.MAX_BYTES else 0
                    needed = any(path in later.paths and later.subagent == turn.subagent for later in uses[index + 1 :])
                    reads.append((size, known, needed))
    reads = [each for each in reads if each[0] >= project.settings.file_gating.min_file_size_tokens]
    for name, chosen in (
        ("after an earlier session", [each for each in reads if each[1]]),
        ("were every file summarised", reads),
    ):
        spared = [size for size, _, needed in chosen if not needed]
        print(
            f"file gating, {name}: fired {len(chosen)} times; {len(chosen) - len(spared)} were edited or read again; "
            f"at most {sum(spared):,} tokens saved"
        )


def replay_outputs(sessions, project):
    used = (event for session in sessions for event in events(*session) if isinstance(event, ToolResult))
    offers = [offer for event in used for offer in saving.offer(event, project)]
    shown = sum(tokens.count(fence.wrap(saving.SECTION.name, "", offer.text)) for offer in offers)
    withheld = sum(tokens.count(offer.withheld) for offer in offers)
    print(f"large outputs: fired {len(offers)} times; at most {withheld - shown:,} tokens saved")


def replay(folder, lesson_folder):
    with throwaway_machine() as machine:
        os.environ.clear()
        os.environ.update(machine.environ)
        machine.configure(json.dumps({"lessons": {"dirs": [str(lesson_folder)] if lesson_folder else []}}))
        database.connect()
        project, sessions = projects.at(machine.project), transcripts(folder)
        sizes = [tokens.count(turn.text) for _, records in sessions for turn in results(records)]
        print(f"{len(sessions)} transcripts, with {len(sizes):,} tool results of {sum(sizes):,} tokens")
        replay_lessons(sessions, project)
        replay_cache(sessions)
        replay_gating(sessions, project)
        replay_outputs(sessions, project)
        database.db.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sessions", type=Path, help="replay the transcripts in this folder, and time nothing")
    parser.add_argument("--lessons", type=lambda name: Path(name).resolve(), help="the lessons to replay them with")
    arguments = parser.parse_args()
    if arguments.sessions:
        replay(arguments.sessions, arguments.lessons)
    else:
        for count in (100, 1000, 4000):
            time_lessons(count)
        time_the_others()
