import io
import subprocess
from typing import Any

import msgspec
import psutil
import pytest

from rig.machine import wait_for
from somtum.kit import jsonl, processes, shell
from somtum.text import tokens


@pytest.mark.parametrize(
    ("command", "action", "paths", "whole"),
    [
        ("cat 'a b.py'", "read", ("a b.py",), True),
        ("cat a b", "read", ("a", "b"), False),
        ("sed -n 1,20p a.py", "read", ("a.py",), False),
        ("cat a | head -n 5", "read", ("a",), False),
        ("rg foo src && ls", "search", (), False),
        ("cat *.py", "search", (), False),
        *((command, "run", (), False) for command in ["cat a > b", "cat $(rm x)", "sed -i s/a/b/ f", "cat a; rm a"]),
        *((command, "run", (), False) for command in ["sed -n 'w out' f", "cat 'torn", "", "rg --pre ./x y"]),
    ],
)
def test_a_command_only_reads_where_that_is_plain(command, action, paths, whole):
    assert shell.effect(command) == shell.Effect(action, paths, whole)


def test_bad_lines_cost_no_good_one(monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 100)
    lines = [
        b'\xef\xbb\xbf"bom"',
        b'"%s"' % (b"x" * 250),
        rb'"half \ud83d, whole \ud83d\ude00, \\ud83d"',
        b"",
        b'"\xff"',
        b'"to',
    ]
    records = jsonl.records(io.BytesIO(b"\r\n".join(lines)), msgspec.json.Decoder(Any))
    assert list(records) == ["bom", "half \ufffd, whole 😀, \\ud83d", "\ufffd"]


def test_a_deadline_ends_a_program_and_its_children(machine):
    with pytest.raises(subprocess.TimeoutExpired):
        processes.run("sleep 999 & echo $! > pid; wait", timeout=1, directory=machine.project)
    pid = int((machine.project / "pid").read_text())
    wait_for(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")


@pytest.mark.parametrize(
    "text",
    [
        "The queue uses Redis streams, since lists lost jobs on restart.",
        "def f(x):\n    return {k: v[0] for k, v in x.items() if not k.startswith('_')}\n",
        "9f3a1c2e4b5d6f708192a3b4c5d6e7f801234567",
        "今天讨论了部署方案，决定使用蓝绿发布。",
        "ฐานข้อมูลใช้โพสต์เกรส",
        "Используйте только pnpm",
        "🎉🚀🧪",
    ],
)
def test_the_estimate_errs_on_the_high_side(machine, text):
    assert tokens.count(text) <= tokens.estimate(text) <= 4 * tokens.count(text)


def test_one_enormous_word_can_be_counted(machine):
    assert 100_000 < tokens.count("a" * 1_000_000 + " " * 1_000_000 + "<|endoftext|>") < 200_000
