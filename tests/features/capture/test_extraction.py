"""Extraction needs no database."""

from rig.sessions import answer, fact
from somtum.features.capture import extraction
from somtum.features.capture.verification import Context
from somtum.sessions.digest import Line

LINES = [Line(turn="a" * 24, at=1e9, role="user", text="Always use pnpm for installs")]


def test_turns_and_a_model_give_checked_facts(machine):
    said = answer(fact("Use pnpm", "Always use pnpm", kind="rule"), fact("Use yarn", "Always use yarn"))
    found = extraction.by_model(LINES, [], lambda call: said, 5, 1000, Context())
    assert ([each.title for each in found.statements], [each.title for each in found.rejected]) == (
        ["Always use pnpm for installs"],
        ["Use yarn"],
    )
    assert not machine.somtum_home.exists()
