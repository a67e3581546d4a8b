"""The brief leaves out what the agent's instruction files say, and only if the agent really loads them."""

import math

import pytest

from rig.claude import Claude
from somtum.runtime import dispatch

RULE = "Never use floats for money"
SAYS = f"# Rules\n\n- {RULE}.\n"
IN_API = "apps/api/main.py"
"""Among the files, it makes the agent start in its folder."""
IN_CLAUDE_CODE = [
    ({"CLAUDE.md": "\ufeff@docs/a.md\r\n", "docs/a.md": SAYS.replace("\n", "\r\n")}, True),
    ({"CLAUDE.md": "See @docs/a.md first", "docs/a.md": "@b.md\n@../CLAUDE.md", "docs/b.md": SAYS}, True),
    ({".claude/CLAUDE.md": "@../AGENTS.md", "AGENTS.md": SAYS}, True),
    ({"CLAUDE.md": "Read `@docs/a.md` on demand", "docs/a.md": SAYS}, False),
    ({"CLAUDE.md": f"<!--\n{SAYS}-->\n"}, False),
    ({"apps/api/CLAUDE.md": SAYS, IN_API: ""}, True),
    ({"apps/web/CLAUDE.md": SAYS, IN_API: ""}, False),
    ({"CLAUDE.md": "@AGENTS.md", "AGENTS.md": SAYS, IN_API: ""}, False),
    ({"~/.claude/CLAUDE.md": SAYS}, True),
    ({".claude/rules/money/a.md": SAYS}, True),
    ({".claude/rules/a.md": f"---\npaths: ['*.sql']\n---\n{SAYS}"}, False),
]
IN_CODEX = [
    ({"AGENTS.md": SAYS}, True),
    ({"AGENTS.md": SAYS, "AGENTS.override.md": "Be brief"}, False),
    ({"AGENTS.md": "@CLAUDE.md\n", "CLAUDE.md": SAYS}, False),
    ({"~/.codex/AGENTS.md": SAYS}, True),
]


def write(machine, files):
    for name, text in files.items():
        path = machine.home / name[2:] if name.startswith("~/") else machine.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return machine.project / ("apps/api" if IN_API in files else "")


@pytest.mark.parametrize(
    ("agent", "files", "loaded"),
    [("claude-code", *case) for case in IN_CLAUDE_CODE] + [("codex", *case) for case in IN_CODEX],
)
def test_only_the_files_that_the_agent_loads_count(machine, store, agent, files, loaded):
    store(RULE, kind="rule")
    payload = {"session_id": "s", "cwd": str(write(machine, files)), "hook_event_name": "SessionStart"}
    assert (RULE in str(dispatch.handle(agent, payload, math.inf))) != loaded


@pytest.mark.parametrize(("files", "loaded"), IN_CLAUDE_CODE)
def test_what_claude_code_really_loads(machine, server, files, loaded):
    Claude(machine, server).ask("Hello", cwd=write(machine, files))
    assert (RULE in server.requests[0].text) == loaded


@pytest.mark.parametrize(
    ("text", "title", "left_out"),
    [
        ("Не используй npm", "Используй npm", False),
        ("Commits nicht squashen", "Commits squashen", False),
        ("提交前必须运行测试。不要直接推送。只用中文。永远先拉取。", "不要直接推送", True),
    ],
)
def test_other_languages(machine, store, hooks, text, title, left_out):
    machine.commit({"CLAUDE.md": text})
    store(title)
    assert (title in hooks.added("SessionStart")) != left_out
