import asyncio
import json
import re

from mcp import Client, StdioServerParameters
from rig.machine import SOMTUM
from rig.mcp_client import McpClient
from somtum.text import tokens

FACT = "Invoices are rounded half even"


def test_the_official_client_lists_small_schemas_and_no_hook(machine):
    async def listed():
        server = StdioServerParameters(command=str(SOMTUM), args=["mcp"], env=machine.environ, cwd=machine.project)
        async with Client(server) as client:
            return (await client.list_tools()).tools, await client.call_tool("recall", {"query": "anything"})

    tools, result = asyncio.run(listed())
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        **dict.fromkeys(["recall", "get", "history", "stats"], True),
        **dict.fromkeys(["remember", "update", "forget"], False),
    }
    assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) < 3500
    assert "No memory matches" in result.content[0].text


def test_an_agent_stores_finds_corrects_and_forgets_and_all_is_metered(machine):
    with McpClient(machine) as client:
        told = [client.call("remember", {"title": FACT, "body": "The auditors asked", "kind": "rule"})]
        told += [found := client.call("recall", {"query": "how do we round invoices"})]
        id = re.search(r"\[(\w{8}),", found)[1]
        told += [client.call("get", {"ids": [id]}), client.call("update", {"id": id, "body": "Tax law"})]
        memory = machine.json("show", id)
        told += [client.call("stats"), client.call("forget", {"id": id})]
    assert FACT in found and "auditors" not in found and "auditors" in told[2]
    assert (memory["kind"], memory["origin"], memory["body"]) == ("decision", "agent", "Tax law")
    assert machine.json("list") == []
    assert machine.json("stats")["ledger"]["injected"]["tokens"] == sum(map(tokens.count, told))


def test_an_agent_cannot_overrule_the_user(machine):
    id = machine.json("remember", FACT)["id"]
    with McpClient(machine) as client:
        new = {"title": "Round up"}
        for tool, arguments in [
            ("update", new | {"id": id}),
            ("forget", {"id": id}),
            ("remember", new | {"replaces": id}),
        ]:
            assert "Only the user may change" in client.call(tool, arguments, failing=True)
    assert [memory["title"] for memory in machine.json("list")] == [FACT]


def test_text_under_a_guessed_name_is_not_silently_dropped(machine):
    with McpClient(machine) as client:
        assert "body" in client.call("remember", {"title": FACT, "content": "The auditors ask for it"}, failing=True)
    assert machine.json("list") == []


def test_no_call_crashes_the_server(machine):
    machine.somtum("remember", FACT)
    with McpClient(machine) as client:
        assert "query" in client.call("recall", {}, failing=True)
        assert "No memory" in client.call("get", {"ids": ["zz"]}, failing=True)
        assert "no such tool" in client.call("teleport", failing=True)
        assert client.send({"hook_event_name": ["?"]}) is None
        machine.configure("a: [")
        assert "config.yaml" in client.call("stats", failing=True)
        machine.configure("")
        assert FACT in client.prompt("how are invoices rounded?")
    assert client.process.returncode == 0


def test_switches_and_privacy_hold_for_tools(machine):
    machine.somtum("remember", FACT)
    with McpClient(machine, env={"SOMTUM_DISABLE": "1"}) as client:
        assert "switched off" in client.call("recall", {"query": "invoices"}, failing=True)
    with McpClient(machine) as client:
        machine.configure("injection: {enabled: false}")
        assert FACT in client.call("recall", {"query": "invoices"})
        machine.configure("privacy: {agents: [codex]}")
        assert "keeps" in client.call("recall", {"query": "invoices"}, failing=True)
