"""Builds the package that docs/plugins.md describes, from today's page and from each released one."""

import json
import re
import tomllib

import pytest

from rig.doctor import troubles
from rig.plugins import install_plugin
from rig.programs import REPOSITORY


@pytest.mark.parametrize("page", ["docs/plugins.md", "tests/store/released/0.1.0/tutorial.md"])
def test_another_agent_needs_no_change_to_somtum(machine, page):
    def blocks(language):
        text = (REPOSITORY / page).read_text(encoding="utf-8")
        return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)

    assert tomllib.loads(blocks("toml")[0])["project"]["entry-points"]["somtum"] == {"quill": "somtum_quill"}
    install_plugin(machine, "quill", "\n".join(blocks("python")))
    prompt, log = (block.replace("/src/shop", str(machine.project)) for block in blocks("json"))
    (chats := machine.home / ".quill/chats").mkdir(parents=True)
    (chats / "c1.jsonl").write_text(log)
    machine.somtum("init", "-y")
    hook = machine.home / ".quill/hook"

    def send(**fields):
        return machine.run("sh", hook, stdin=json.dumps(json.loads(prompt) | fields)).stdout

    send(on="exit")
    machine.somtum("capture")
    assert "Always use pnpm" in json.loads(send(chat="c2", text="should I use npm or pnpm?"))["context"]
    assert "Always use pnpm" in machine.prompt("should I use npm or pnpm?")
    [row] = machine.json("usage", "--by", "agent")["rows"]
    assert (row["key"], row["input"], row["output"]) == ("quill", 900, 12)
    machine.commit({"ONCALL.md": "Page the database team first."})
    assert "Page the database team" in machine.prompt("we have an outage")
    assert not troubles(machine, "Quill")
    machine.somtum("uninstall")
    assert not hook.exists()
