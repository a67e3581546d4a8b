"""Past a limit the refusal is clear, under a cap on memory and on processor time."""

import json
import sys

import pytest

from rig.machine import SOMTUM
from rig.sessions import Session

MB = 2**20


def capped(machine, arguments, source="/dev/null"):
    """Far less memory than the endless inputs here would take. The time is the processor's, which no load changes."""
    script = f'ulimit -d 900000; ulimit -t 20; exec "$@" < "{source}"'
    return machine.run("sh", "-c", script, "sh", SOMTUM, *arguments, check=False)


def test_an_endless_payload(machine):
    done = capped(machine, ["hook", "claude-code"], "/dev/zero")
    assert (done.returncode, done.stdout) == (0, "")
    assert "32 MB" in machine.log()


def test_an_endless_import(machine):
    done = capped(machine, ["import", "-"], "/dev/zero")
    assert done.returncode == 1 and "over 256 MB" in done.stderr


def test_a_prompt_of_ten_megabytes_still_gets_its_memory(machine):
    machine.somtum("remember", "Invoices are rounded half even")
    assert "half even" in machine.prompt("How are invoices rounded?\n" + "12:00 INFO tick\n" * (10 * MB // 16))


def test_a_transcript_line_past_the_limit_costs_no_other(machine):
    session = Session(machine).user("hello").agent("first", output=1)
    with session.path.open("ab") as stream:
        stream.truncate(1024 * MB)  # A hole, which takes no disk.
        stream.write(b"\n" + b"[" * MB + b"\n")
    session.agent("second", output=2)
    done = capped(machine, ["tokens", session.path, "--json"])
    assert json.loads(done.stdout)["totals"]["output"] == 3


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "eyJ",
            "-eyJaaaaaaaa",
            "sk-",
            "://a:",
            "://",
            "password=",
            'token="',
            "token ",
            "bearer ",
            "curl ",
            "mysql -",
        ),
        *(
            "<private>",
            "</private>",
            "-----BEGIN PRIVATE KEY-----",
            "\x1b[",
            "a",
            " ",
            "SG.",
            "key ",
            "PASSWORD=",
            "sshpass ",
            "token=a1",
            "密码是",
            "| password |\n",
            "http://a",
            "<somtum-a>",
        ),
    ],
)
def test_the_redactor_is_linear_on_its_worst_inputs(machine, unit):
    """Quadratic work on a megabyte would take minutes."""
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_CPU, (20, 20))\n"
        "from somtum import Settings; from somtum.text.redaction import redact; from somtum.kit import fence\n"
        f"text = {unit!r} * ({MB} // {len(unit)})\n"
        "print(redact(fence.split(text)[0] + '\\npassword=hunter2', Settings())[-99:])"
    )
    assert "hunter2" not in machine.run(sys.executable, "-c", script).stdout
