"""Time the prompt hook, warm and one-shot, with and without the model.

    python benchmarks/hook_speed.py [SIZE ...]

The memories are made up, with words as unevenly common as in real text. Every prompt has a new session, and
most get a memory, so the ledger's write is timed too. Making 100,000 vectors takes some minutes.
The brief is off, since each prompt would be a first one: `moments.py` times it.
"""

import argparse
import itertools
import json
import random
import uuid

import psutil

import measuring
import recall_stores
from rig.embedding import with_model
from rig.machine import SOMTUM
from rig.stream import Stream

_VOCABULARY = 20_000
_PROMPTS = 200


class Writer:
    def __init__(self):
        self.chance = random.Random(0)
        texts = [each["title"] for store in recall_stores.examples() for each in store.memories]
        real = sorted({word for text in texts for word in text.lower().split() if word.isalpha()})
        self.chance.shuffle(real)
        self.words = real + ["_".join(self.chance.sample(real, 2)) for _ in range(_VOCABULARY - len(real))]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(3, len(self.words) + 3)))

    def text(self, length):
        return " ".join(self.chance.choices(self.words, cum_weights=self.weights, k=length))

    def prompt_about(self, memory):
        return f"how do we {' '.join(self.chance.sample(memory['title'].split(), 6))} here?"


def time_hook(machine, prompts, paragraphs, pastes):
    served = []
    with Stream(machine) as stream:

        def ask(prompt):
            served.append(bool(stream.prompt(prompt, session=str(uuid.uuid4()))))

        first, process = measuring.median_call(ask, prompts[:1]), psutil.Process(stream.process.pid)
        busy = sum(process.cpu_times()[:2])
        warm = measuring.median_call(ask, prompts[1:])
        busy = (sum(process.cpu_times()[:2]) - busy) * 1000 / len(prompts[1:])
        print(f"    first prompt, start-up included  {first}{'' if served[0] else ' (added nothing)'}")
        print(f"    warm, short prompt               {warm} ({busy:.1f} ms CPU; {sum(served) / len(served):.0%} added)")
        print(f"    warm, paragraph                  {measuring.median_call(ask, paragraphs)}")
        print(f"    warm, 100 KB paste               {measuring.median_call(ask, pastes)}")
        print(f"    resident                         {process.memory_info().rss / 2**20:,.0f} MB")

    def one_shot(prompt):
        payload = {"session_id": str(uuid.uuid4()), "cwd": str(machine.project), "hook_event_name": "UserPromptSubmit"}
        stdin = json.dumps(payload | {"prompt": prompt})
        return measuring.run_once(machine, SOMTUM, "hook", "claude-code", stdin=stdin)

    print(f"    one-shot                         {sorted(map(one_shot, prompts[:7]), key=lambda cost: cost.ms)[3]}")


def measure(size):
    writer = Writer()
    memories = [{"title": writer.text(10), "body": writer.text(25)} for _ in range(size)]

    def prompts():
        short = [writer.prompt_about(each) for each in writer.chance.choices(memories, k=_PROMPTS)]
        paragraphs = [f"{each} {'. '.join(writer.text(12) for _ in range(3))}." for each in short[:20]]
        log = "\n".join(f"12:00:{n % 60:02} INFO worker[{n}] {writer.text(6)}" for n in range(2000))[:100_000]
        return short, paragraphs, [f"{each}\n{log}" for each in short[20:40]]

    with measuring.throwaway_machine() as machine:
        print(f"{size:,} memories")
        print(f"  import    {measuring.run_once(machine, SOMTUM, 'import', '-', stdin=json.dumps(memories))}")
        machine.configure("{retrieval: {strategy: bm25}, injection: {brief_tokens: 0}}")
        print("  bm25")
        time_hook(machine, *prompts())
        machine.configure("injection: {brief_tokens: 0}")
        print(f"  reindex, making every vector    {measuring.run_once(with_model(machine), SOMTUM, 'reindex')}")
        print("  hybrid")
        time_hook(machine, *prompts())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000, 100_000])
    for each in parser.parse_args().sizes:
        measure(each)
