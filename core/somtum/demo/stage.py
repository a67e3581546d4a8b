"""Lays the examples out in a folder, as a machine on which they had happened."""

import os
import re
from datetime import date, timedelta
from pathlib import Path
from string import Template

import msgspec

from somtum.kit import files, jsonl, yamlfile
from somtum.text import tokens

EXAMPLES = Path(__file__).parent / "examples"
_SETTINGS = "history: {enabled: true}\nretrieval: {strategy: bm25}  # No model to download.\n"


class Step(msgspec.Struct, frozen=True):
    """Commands to run, or a scene in an agent, as the payloads that its hook would get."""

    heading: str
    commands: list[list[str]] = []
    agent: str = ""
    scene: str = ""
    events: list[dict[str, object]] = []


class Script(msgspec.Struct, frozen=True):
    folders: dict[str, str]
    """The variable that points each agent at its examples."""
    steps: list[Step]


class Stage(msgspec.Struct, frozen=True):
    script: Script
    project: Path
    variables: dict[str, str]
    """These make Somtum use the folder, and nothing of the user's."""


def build(folder: Path) -> Stage:
    project = folder / "shop"
    values = {f"day_{n}": str(date.today() - timedelta(days=n)) for n in range(8)}
    values["project"] = msgspec.json.encode(project.as_posix()).decode()[1:-1]
    values["long_log"] = r"POST /webhooks/payments answered 400: the signature does not match the body\n" * 4000
    for source in filter(Path.is_file, EXAMPLES.rglob("*")):
        name = source.relative_to(EXAMPLES)
        target = project.joinpath(*name.parts[1:]) if name.parts[0] == "project" else folder / name
        text = Template(files.read_text(source)).safe_substitute(values)
        files.write_atomically(target, text)
        if times := re.findall(r'"timestamp":"(.+?)"', text):
            os.utime(target, (jsonl.seconds(times[-1]),) * 2)
    files.write_atomically(folder / "somtum/config.yaml", _SETTINGS)
    script = msgspec.convert(yamlfile.parse(files.read_text(EXAMPLES / "script.yaml"), "script.yaml"), Script)
    variables = {name: str(folder / inside) for name, inside in (script.folders | {"SOMTUM_HOME": "somtum"}).items()}
    return Stage(script, project, variables | {"SOMTUM_DISABLE": "", "TIKTOKEN_CACHE_DIR": os.fspath(tokens.folder())})
