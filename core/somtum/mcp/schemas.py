"""The tools' arguments. The agent pays for every word of these schemas, in every request."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from somtum.model import Kind

INSTRUCTIONS = "Notes from this project's earlier sessions. Relevant ones arrive by themselves; use recall for more."


class _Tool(Struct, forbid_unknown_fields=True):
    """A model that guesses a name, such as `content` for `body`, must hear of it, or its text would be lost."""


class Recall(_Tool):
    """Search past decisions, fixes and rules. Returns ids and titles; then use get."""

    query: str
    k: Annotated[int, Meta(ge=1, le=50)] = 8


class Get(_Tool):
    """Read memories in full."""

    ids: Annotated[list[str], Meta(min_length=1, max_length=20)]


class Remember(_Tool):
    """Store a durable fact that the code cannot tell. files, commands, errors bring it up. replaces: id it reverses."""

    title: str
    body: str = ""
    kind: Kind = "learning"
    files: list[str] = []
    commands: list[str] = []
    errors: list[str] = []
    tags: list[str] = []
    replaces: str = ""


class Update(_Tool):
    """Correct a memory."""

    id: str
    title: str = ""
    body: str = ""
    files: list[str] = []
    commands: list[str] = []
    errors: list[str] = []
    tags: list[str] = []


class Forget(_Tool):
    """Drop a wrong memory. The user can restore it."""

    id: str


class History(_Tool):
    """Search all agents' past sessions by query; read one by session and turn. No arguments: where work left off."""

    query: str = ""
    session: str = ""
    turn: Annotated[int, Meta(ge=0)] = 0
    offset: Annotated[int, Meta(ge=0)] = 0


class Stats(_Tool):
    """What memory has cost, in tokens."""


Arguments = Recall | Get | Remember | Update | Forget | History | Stats
TOOLS: dict[str, type[Arguments]] = {
    tool.__name__.lower(): tool for tool in (Recall, Get, Remember, Update, Forget, History, Stats)
}
READ_ONLY = (Recall, Get, History, Stats)


def listing() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": tool.__doc__,
            "inputSchema": _schema(tool),
            "annotations": {"readOnlyHint": tool in READ_ONLY}
            | ({} if tool in READ_ONLY else {"destructiveHint": tool is not Remember}),
        }
        for name, tool in TOOLS.items()
    ]


def _schema(tool: type[Arguments]) -> dict[str, Any]:
    full = msgspec.json.schema_components([tool])[1][tool.__name__]
    properties = {
        name: {"type": "string"} | {key: value for key, value in field.items() if key != "default"}
        for name, field in full["properties"].items()
    }
    return {"type": "object", "properties": properties} | ({"required": full["required"]} if full["required"] else {})
