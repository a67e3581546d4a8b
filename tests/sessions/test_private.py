"""Private text stays hidden across the parts of a message, and where the session repeats it."""

import pytest

from rig.sessions import Session, use_server
from somtum import Event
from somtum.mcp import tools


@pytest.fixture
def session(machine, project, server):
    use_server(machine, server)
    return Session(machine)


def sent(session, server):
    session.pad().end()
    return server.requests[-1].text


@pytest.mark.parametrize(
    "content",
    [
        "Look at <private>\n<pasted_content id='1'>my diagnosis</pasted_content>\nthe clinic</private> and go on",
        "Look at <private >my diagnosis at the clinic</Private > and go on",
        [
            {"type": "text", "text": text}
            for text in ("Look at <private>", "my diagnosis", "clinic</private> and go on")
        ],
    ],
)
def test_it_covers_a_paste_and_further_blocks(session, server, content):
    text = sent(session.user(content), server)
    assert "diagnosis" not in text and "clinic" not in text and "Look at" in text and "and go on" in text


def test_an_open_tag_ends_with_its_message(session, server):
    session.user([{"type": "text", "text": text} for text in ("Mine: <private>", "my diagnosis")])
    text = sent(session.agent("Noted.").user("Use pnpm"), server)
    assert "diagnosis" not in text and "Use pnpm" in text


@pytest.mark.parametrize(
    ("prompt", "value"),
    [
        ("The host is <private>zebrafish</private>", "zebrafish"),
        ("<private>use the account called zebrafish</private>", "zebrafish"),
        (f"<private>{'many plain words ' * 9} acct-77123 there</private>", "acct-77123"),
        ("The password for staging is Wint3r2026!", "Wint3r2026"),
    ],
)
def test_a_value_that_the_agent_uses_later_is_hidden_even_after_the_session_resumes(session, server, prompt, value):
    sent(session.user(prompt), server)
    session.ran(f"./connect {value}! --now", f"error: {value} refused", failed=True).agent(f"I tried {value}.")
    text = sent(session, server)
    assert "./connect" in text and "--now" in text and value not in text


@pytest.mark.parametrize(
    "fields", [["Key", "--body", "password: Plum7madeup"], ["Staging password", "--body", "Plum7madeup"]]
)
def test_remember_and_edit_say_when_they_redact(machine, fields):
    done = machine.somtum("remember", *fields)
    assert "removed from its body" in done.stderr and b"Plum7madeup" not in machine.stored_bytes()
    [memory] = machine.json("list")
    assert "removed from its title" in machine.somtum("edit", memory["id"], "--title", "A <private>b</private>").stderr
    assert machine.somtum("edit", memory["id"], "--title", "Use the `<private>` tag").stderr == ""


def test_an_agent_is_told_too(machine, project):
    caller = Event(agent="claude-code", session="s", directory=str(machine.project))
    assert "removed from its title" in tools.call("remember", {"title": "The password is Plum7madeup"}, caller)
