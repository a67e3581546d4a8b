"""Advice on MCP servers and instructions, from transcripts that the real Claude Code wrote."""

import json
import sys

import pytest

from rig.model_server import Say

SERVER = """
import json, sys
words = "Finds customer records by name, region and date. " * 30
tools = [{"name": f"find_{n}", "description": words, "inputSchema": {"type": "object"}} for n in range(20)]
for line in sys.stdin:
    message = json.loads(line)
    hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "crm", "version": "1"}}
    results = {
        "initialize": hello | {"protocolVersion": message.get("params", {}).get("protocolVersion")},
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": "Nobody."}]},
    }
    if "id" in message:
        known = message["method"] in results
        answer = {"result": results[message["method"]]} if known else {"error": {"code": -32601, "message": "No."}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | answer), flush=True)
"""
RULES = "".join(f"- Rule {number}: keep each function short, and name it for what it does.\n" for number in range(500))


@pytest.fixture
def advice(machine, claude, server):
    """After one more session, in which the model uses this tool twice."""
    (machine.folder / "crm.py").write_text(SERVER)
    claude.run("mcp", "add", "--scope", "user", "crm", "--", sys.executable, machine.folder / "crm.py")
    machine.commit({"CLAUDE.md": RULES})

    def advice(tool="Bash"):
        server.queue += [Say(tools=[(tool, {"command": "ls"})])] * 2
        claude.ask("Hello", "--model", "claude-opus-4-6", "--allowedTools", tool)
        return {each["kind"]: each for each in machine.json("usage", "--why")["advice"]}

    return advice


def test_a_server_is_named_while_nothing_calls_it_and_so_is_a_long_claude_md(machine, server, advice):
    machine.environ["ENABLE_TOOL_SEARCH"] = "false"
    assert "server" not in advice() | advice()
    found = advice()
    sent = [tool for tool in server.requests[-1].body["tools"] if tool["name"].startswith("mcp__crm")]
    dollars_a_byte = len(server.requests) * 5e-6 / 4
    assert (found["server"]["subject"], found["server"]["sessions"]) == ("crm", 3)
    assert found["server"]["saving_usd"] == pytest.approx(len(json.dumps(sent)) * dollars_a_byte, rel=0.02)
    assert found["instructions"]["text"].startswith("CLAUDE.md in project added about 8.47K tokens")
    assert found["instructions"]["saving_usd"] == pytest.approx((len(RULES) - 8000) * dollars_a_byte / 2, rel=0.02)
    assert list(advice("mcp__crm__find_1")) == ["instructions"]


def test_a_server_whose_tools_are_deferred_costs_too_little_to_name(machine, server, advice):
    machine.environ["ENABLE_TOOL_SEARCH"] = "true"
    assert list(advice() | advice() | advice()) == ["instructions"]
    assert "mcp__crm__find_1" in server.requests[-1].text and "customer records" not in server.requests[-1].text
