import os

import pytest

from rig.sessions import KEY, Session, answer, fact, use_server


@pytest.mark.parametrize("backend", ["anthropic", "openai"])
def test_a_session_that_ends_is_extracted_by_the_detached_worker_and_metered(machine, server, backend):
    machine.environ["ANTHROPIC_API_KEY"] = os.environ["ANTHROPIC_API_KEY"] = KEY
    use_server(machine, server, backend)
    server.queue.append(answer(fact("Install with pnpm", "always use pnpm", kind="rule", files=["README.md"])))
    session = Session(machine).user("Here we always use pnpm to install.").pad()

    session.hook("SessionEnd", reason="other")
    machine.somtum("capture")

    [memory] = machine.json("list")
    assert (memory["kind"], memory["title"], memory["files"]) == (
        "rule",
        "Here we always use pnpm to install",
        ["README.md"],
    )
    assert memory["evidence"] == {"quote": "always use pnpm", "speaker": "user"}
    [request] = server.requests
    assert machine.json("stats")["ledger"]["extraction"]["tokens"] == request.answer.total
    assert "inserted=1" in machine.log() and "pnpm" not in machine.log()
    [row] = machine.json("sessions")
    assert (row["id"], row["state"], row["memories"], row["backend"]) == (session.id, "captured", 1, backend)
