import os
import shutil
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from rig.logs import NOON, ClaudeLog, CodexLog, GptmeLog, counts
from somtum import projects
from somtum.features.usage import summary
from somtum.sessions import counting
from somtum.store import database

PEAK_MEMORY = """
import os, sys
pid = os.posix_spawn(sys.executable, [sys.executable, "-m", "somtum", *sys.argv[1:]], os.environ)
print(os.wait4(pid, 0)[2].ru_maxrss >> (20 if sys.platform == "darwin" else 10), file=sys.stderr)
"""


def scanned(machine):
    return counts(machine.json("usage")["totals"])


def test_lines_that_share_an_id_are_one_request_at_its_largest_also_across_scans(machine):
    log = ClaudeLog(machine).answer(7, 3, id="m").answer(7, 40, id="m")
    assert scanned(machine) == [1, 7, 40, 0, 0]
    log.answer(7, 120, id="m")
    assert scanned(machine) == counts(machine.json("tokens", log.path)["totals"]) == [1, 7, 120, 0, 0]


@pytest.mark.parametrize("fork_first", [False, True])
def test_a_codex_fork_adds_only_its_own_tokens_in_either_order(machine, fork_first):
    parent = CodexLog(machine).turn(60).turn(40)
    fork = CodexLog(machine, at=NOON + 3600, parent=parent).turn(50)
    late = (parent if fork_first else fork).path
    aside = late.rename(machine.folder / "aside")
    assert scanned(machine)[1] == (50 if fork_first else 100)
    aside.rename(late)
    rows = machine.json("usage", "--by", "session")["rows"]
    assert {row["key"]: row["input"] for row in rows} == {parent.id: 100, fork.id: 50}


def test_a_torn_line_counts_once_it_is_whole_and_odd_lines_lose_nothing(machine):
    log = ClaudeLog(machine).user("a\u2028b").answer(1, content=[{"type": "text", "text": "c\u2028d"}])
    log.line("hologram", usage=[1]).tool("Bash", {"command": "dump"}, "x" * 20_000_000, 10).answer(100)
    whole = log.path.read_bytes()
    log.path.write_bytes(whole[:-40])
    assert scanned(machine)[:2] == [2, 11]
    log.path.write_bytes(whole)
    assert scanned(machine)[:2] == counts(machine.json("tokens", log.path)["totals"])[:2] == [3, 111]


def test_a_500_megabyte_transcript_is_streamed(machine):
    log = ClaudeLog(machine).tool("Bash", {"command": "dump"}, "x" * 500_000, 3, id="msg_NUMBER")
    pair = log.path.read_bytes()
    with log.path.open("wb") as stream:
        stream.writelines(pair.replace(b"NUMBER", b"%d" % number) for number in range(1000))
    for command in (["usage"], ["tokens", log.path]):
        done = machine.run(sys.executable, "-S", "-c", PEAK_MEMORY, *command, "--json")
        assert '"input": 3000' in done.stdout
        assert int(done.stderr) < 150
    log.path.unlink()


def test_deleting_archiving_and_compressing_transcripts_change_no_total(machine):
    claude, codex, gptme = ClaudeLog(machine).answer(1), CodexLog(machine).turn(20), GptmeLog(machine).answer(300, 0)
    before = machine.json("usage", "--by", "session")
    assert counts(before["totals"])[:2] == [3, 321]
    claude.path.unlink()
    shutil.rmtree(gptme.path.parent)
    archive = machine.home / ".codex" / "archived_sessions"
    archive.mkdir()
    (archive / f"{codex.path.name}.zst").write_bytes(zstandard.compress(codex.path.read_bytes()))
    codex.path.unlink()
    assert machine.json("usage", "--by", "session") == before


def test_thai_and_a_windows_path_pass_untouched_in_the_c_locale(machine):
    log = ClaudeLog(machine, cwd="C:\\Users\\สมชาย\\api").user("อ่านไฟล์")
    log.tool("Read", {"file_path": "D:\\ข้อมูล\\a.py"}, "x" * 4000, 10).answer(1010).answer(20)
    env = {"LC_ALL": "C", "LANG": None, "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "Read: D:\\ข้อมูล\\a.py" in machine.somtum("tokens", "s1", env=env).stdout
    [row] = machine.json("usage", "--by", "project", env=env)["rows"]
    assert (row["key"], row["directory"], row["project_id"]) == ("api", "C:\\Users\\สมชาย\\api", None)


def test_a_change_in_a_companion_file_alone_is_picked_up(machine, project):
    log = GptmeLog(machine).answer(10, 0)
    counting.scan()
    log.path = log.path.parent / "branches" / "main-undo-0.jsonl"
    log.path.parent.mkdir()
    log.answer(5, 0)
    counting.scan()
    assert summary.total(project.id).total == 15


def test_an_unchanged_file_is_not_read_again(machine, project):
    log = ClaudeLog(machine).answer(10)
    counting.scan()
    before = log.path.stat()
    log.path.write_bytes(log.path.read_bytes().replace(b'"input_tokens": 10', b'"input_tokens": 99'))
    os.utime(log.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    counting.scan()
    assert summary.total(None).total == 10


def test_a_damaged_file_is_named_and_the_others_still_count(machine):
    ClaudeLog(machine).answer(10).answer(10**11)
    log = CodexLog(machine)
    for _ in range(400):
        log.turn(0)
    packed = zstandard.ZstdCompressor(write_checksum=True).compress(log.path.read_bytes())
    log.path.rename(f"{log.path}.zst").write_bytes(packed[:-4] + b"oops")
    done = machine.somtum("usage", "--by", "agent", "--csv")
    assert f"Could not read {log.path}.zst" in done.stderr
    assert "claude-code,1,10," in done.stdout


def test_sessions_belong_to_their_project_even_once_their_directory_is_gone(machine, project):
    other = machine.repository("other")
    other_id = projects.at(other).id
    machine.git("worktree", "add", "-q", machine.folder / "tree")
    ClaudeLog(machine, "tree", cwd=machine.folder / "tree").answer(1)
    counting.scan()
    machine.git("worktree", "remove", machine.folder / "tree")
    shutil.rmtree(other)
    ClaudeLog(machine, "tree", cwd=machine.folder / "tree").answer(1)
    ClaudeLog(machine, "below", cwd=machine.project / "gone").answer(10)
    ClaudeLog(machine, "deleted", cwd=other / "src").answer(100)
    ClaudeLog(machine, "stranger", cwd=machine.folder / "nowhere").answer(1000)
    counting.scan()
    found = {row.project_id: (row.key, row.input) for row in summary.report("project").rows}
    assert found == {project.id: ("project", 12), other_id: ("other", 100), None: ("nowhere", 1000)}


def test_scans_that_run_at_once_count_nothing_twice(machine):
    for number in range(30):
        ClaudeLog(machine, f"s{number}").answer(1).answer(2)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(scanned, [machine] * 3)) == [[60, 90, 0, 0, 0]] * 3


sightings = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 300_000), st.integers(0, 999)), min_size=1, max_size=6)


@settings(max_examples=40)
@given(st.lists(sightings, min_size=1, max_size=3), st.lists(st.integers(1, 999), min_size=2, max_size=4), st.data())
def test_totals_do_not_depend_on_file_order_on_cuts_or_on_repeats(machine, project, files, turns, data):
    def fresh_store():
        os.environ["SOMTUM_HOME"] = str(machine.folder / uuid.uuid4().hex)
        for folder in (".claude", ".codex", ".local"):
            shutil.rmtree(machine.home / folder, ignore_errors=True)
        database.connect()

    fresh_store()
    logs = [ClaudeLog(machine, f"s{number}", at=NOON + number * 50_000) for number in range(len(files))]
    largest = {}
    for log, lines in zip(logs, files, strict=True):
        for id, input, output in lines:
            log.answer(input, output, id=f"m{id}", requestId=f"r{id}")
            largest[id] = tuple(map(max, largest.get(id, (0, 0)), (input, output)))
    parent, chat = CodexLog(machine), GptmeLog(machine)
    for tokens in turns[1:]:
        parent.turn(tokens)
        chat.answer(tokens, 0)
    logs += [parent, chat, CodexLog(machine, at=NOON + 3600, parent=parent).turn(turns[0])]
    contents = {str(log.path): log.path.read_bytes() for log in logs}
    counting.scan()
    at_once = summary.report("day")
    assert at_once.totals.total == sum(map(sum, largest.values())) + sum(turns) + sum(turns[1:])

    fresh_store()
    for name in data.draw(st.permutations(range(len(contents)))):
        path, content = Path(list(contents)[name]), list(contents.values())[name]
        path.parent.mkdir(parents=True, exist_ok=True)
        for cut in (data.draw(st.integers(0, 100)) * len(content) // 100, len(content), len(content)):
            path.write_bytes(content[:cut])
            counting.scan()
    assert summary.report("day") == at_once
