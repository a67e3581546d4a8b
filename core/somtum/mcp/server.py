"""The stdio MCP server. Besides the listed tools it answers `hook`, which the model is never shown."""

import asyncio
import subprocess
from typing import IO, Any

import msgspec
import psutil
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from mcp import types
from somtum.config import home
from somtum.git import checkout
from somtum.kit import processes
from somtum.mcp import schemas
from somtum.model import Event, NewerSchemaError, SomtumError
from somtum.runtime import engine


class Somtum:
    def __init__(self, agent: str, directory: str) -> None:
        self._agent, self._directory = agent, directory
        self._engine = engine.Engine(resident=True)
        # The agent, and a launcher that may stand between.
        self._parents = [each for each in psutil.Process().parents()[:2] if _directory_of(each) == directory]

    def _working_directory(self) -> str:
        """An agent that moves into a work tree does not start its servers again."""
        trees = (checkout.other_tree(self._directory, _directory_of(each) or self._directory) for each in self._parents)
        return str(next(filter(None, trees), self._directory))

    async def list_tools(self, context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in schemas.listing()])

    async def call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        arguments, meta = params.arguments or {}, (context.params or {}).get("_meta") or {}
        if params.name == "hook":
            # It blocks the loop, for two seconds at most. The agent is waiting for it anyway.
            reply = self._engine.answer(self._agent, lambda: msgspec.json.encode(arguments | {"_meta": meta}))
            return _result(reply.decode() or "{}")
        caller = Event(agent=self._agent, session=str(meta.get("threadId", "")), directory=self._working_directory())
        try:
            return _result(await asyncio.to_thread(self._use, params.name, arguments, caller))
        except SomtumError as error:
            return _result(str(error), failed=True)
        except Exception as error:  # noqa: BLE001 - agents do not restart a server that has crashed
            home.log_failure(f"in the {params.name[:20]} tool", error)
            return _result("Somtum failed. The user can see why with: somtum doctor", failed=True)

    def _use(self, name: str, arguments: dict[str, Any], caller: Event) -> str:
        if not self._engine.outdated():
            from somtum.mcp import tools

            try:
                return tools.call(name, arguments, caller)
            except NewerSchemaError:
                pass
        return _in_new_process(name, arguments, caller)


def _directory_of(process: psutil.Process) -> str | None:
    try:
        return process.cwd()
    except psutil.Error:
        return None


def _in_new_process(name: str, arguments: dict[str, Any], caller: Event) -> str:
    options = [f"--agent={caller.agent}", f"--session={caller.session}", "--", name]
    command = [*home.command(), "-C", caller.directory, "tool", *options]
    try:
        done = processes.run(command, stdin=msgspec.json.encode(arguments).decode(), timeout=120)
    except subprocess.TimeoutExpired:
        raise SomtumError("Somtum took too long. Go on without it.") from None
    if done.returncode:
        raise SomtumError(done.stderr.strip().removeprefix("Error: "))
    return done.stdout


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


class _Replies:
    """The SDK's own stdout changes threads twice for each reply, which a warm hook would feel."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    async def write(self, text: str) -> None:
        self._stream.write(text.encode())

    async def flush(self) -> None:
        self._stream.flush()


def serve(agent: str, directory: str, version: str) -> None:
    """Until stdin closes."""
    somtum = Somtum(agent, directory)
    server: Server[Any] = Server(
        "somtum",
        version=version,
        instructions=schemas.INSTRUCTIONS,
        on_list_tools=somtum.list_tools,
        on_call_tool=somtum.call_tool,
    )

    async def run() -> None:
        async with stdio_server(stdout=_Replies(engine.claim_stdout())) as (requests, replies):  # type: ignore[arg-type]
            await server.run(requests, replies, server.create_initialization_options())

    asyncio.run(run())
