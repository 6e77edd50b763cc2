"""An MCP server for tools that run in this process.

The messages are those of the official `mcp-types`. The official server isn't used, since it brings
a web stack that every install and every start would pay for.

Whoever connects is in the sandbox, so each thing that it can ask for is bounded.
"""

import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as mcp
import msgspec
import pydantic_core
from anyio.abc import ByteStream, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION
from pydantic import BaseModel, ValidationError

from meshkit._runner.own_tools.functions import OwnTool, ToolFailed
from meshkit._schema.answers import SERVER
from meshkit._schema.fields import problems_in
from meshkit._schema.framing import encode_frame, parse_record, valid_text
from meshkit._schema.images import Image
from meshkit._schema.parts import Json

MAX_CALLS = 64
MAX_REQUEST_BYTES = 8 * 1024 * 1024
MAX_RESULT_BYTES = 32 * 1024 * 1024
PROGRESS_SECONDS = 10.0
_INTERRUPT_GRACE = 1.0
_MAX_FAILURE_LENGTH = 8000
_HUNG_UP = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class ToolServer:
    """Offers the tools on each connection that it is given to `attend`."""

    def __init__(self, tools: Sequence[OwnTool]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.room = anyio.Semaphore(MAX_CALLS)
        self._running: set[anyio.CancelScope] = set()
        self._interrupted = False

    async def attend(self, stream: ByteStream) -> None:
        """Answer a client until it hangs up, and then cancel what it has left running."""
        async with anyio.create_task_group() as tasks:
            with suppress(*_HUNG_UP, anyio.DelimiterNotFound):
                await _Client(self, stream, tasks).serve()
            tasks.cancel_scope.cancel()

    def interrupt(self) -> None:
        """Cancel the calls that are running, and refuse others until `carry_on`."""
        self._interrupted = True
        for scope in self._running:
            scope.cancel()

    def carry_on(self) -> None:
        self._interrupted = False

    async def call(self, name: str, arguments: Json) -> mcp.CallToolResult:
        """Run a tool. Whatever goes wrong is a failed result, so that the model learns of it."""
        try:
            return mcp.CallToolResult(content=_content(await self._run(name, arguments)))
        except ToolFailed as exc:
            cause = mcp.TextContent(text=valid_text(str(exc)[:_MAX_FAILURE_LENGTH]))
            return mcp.CallToolResult(content=[cause], is_error=True)

    async def _run(self, name: str, arguments: Json) -> object:
        if name not in self.tools:
            raise ToolFailed(f"There is no such tool. These exist: {', '.join(self.tools)}")
        if not self._interrupted:
            with anyio.CancelScope() as scope:
                self._running.add(scope)
                try:
                    return await self.tools[name].run(arguments)
                finally:
                    self._running.remove(scope)
        # The provider must hear of the interrupt first, or it would go on with this as a result.
        await anyio.sleep(_INTERRUPT_GRACE)
        raise ToolFailed("The turn was interrupted")


class _Client:
    def __init__(self, server: ToolServer, stream: ByteStream, tasks: TaskGroup) -> None:
        self._server = server
        self._stream = stream
        self._tasks = tasks
        self._writing = anyio.Lock()
        self._calls: dict[int | str, anyio.CancelScope] = {}

    async def serve(self) -> None:
        lines = BufferedByteReceiveStream(self._stream)
        while True:
            message = parse_record(await lines.receive_until(b"\n", MAX_REQUEST_BYTES)) or {}
            match message:
                case {"id": int(key) | str(key), "method": str(method)}:
                    try:
                        await self._answer(key, method, message.get("params") or {})
                    except ValidationError as exc:
                        await self._refuse(key, mcp.INVALID_PARAMS, problems_in(exc))
                case {
                    "method": "notifications/cancelled",
                    "params": {"requestId": int(key) | str(key)},
                } if key in self._calls:
                    self._calls[key].cancel()

    async def _answer(self, key: int | str, method: str, params: Any) -> None:
        match method:
            case "initialize":
                hello = mcp.InitializeRequestParams.model_validate(params)
                await self._reply(key, _greeting(hello, self._server.tools))
            case "ping":
                await self._send(id=key, result={})
            case "tools/list":
                tools = [
                    mcp.Tool(
                        name=tool.name,
                        description=tool.description,
                        input_schema=tool.schema,
                        annotations=mcp.ToolAnnotations(read_only_hint=tool.read_only),
                    )
                    for tool in self._server.tools.values()
                ]
                await self._reply(key, mcp.ListToolsResult(tools=tools))
            case "tools/call":
                call = mcp.CallToolRequestParams.model_validate(params)
                await self._server.room.acquire()
                self._calls[key] = scope = anyio.CancelScope()
                self._tasks.start_soon(self._call, key, call, scope)
            case _:
                await self._refuse(key, mcp.METHOD_NOT_FOUND, "Method not found")

    async def _call(
        self, key: int | str, call: mcp.CallToolRequestParams, wanted: anyio.CancelScope
    ) -> None:
        try:
            with wanted:
                async with anyio.create_task_group() as meanwhile:
                    if (token := (call.meta or {}).get("progress_token")) is not None:
                        meanwhile.start_soon(self._report_progress, token)
                    result = await self._server.call(call.name, call.arguments or {})
                    meanwhile.cancel_scope.cancel()
                await self._reply(key, result)
        finally:
            self._calls.pop(key, None)
            self._server.room.release()

    async def _report_progress(self, token: int | str) -> None:
        """Some providers give up on a call that is silent for a minute."""
        for count in itertools.count(1):
            await anyio.sleep(PROGRESS_SECONDS)
            progress = mcp.ProgressNotificationParams(progress_token=token, progress=count)
            await self._send(method="notifications/progress", params=_on_the_wire(progress))

    async def _reply(self, key: int | str, result: BaseModel) -> None:
        await self._send(id=key, result=_on_the_wire(result))

    async def _refuse(self, key: int | str, code: int, message: str) -> None:
        await self._send(id=key, error={"code": code, "message": message})

    async def _send(self, **message: object) -> None:
        # A task of its own, since a cancelled call mustn't leave half a line.
        written = anyio.Event()
        self._tasks.start_soon(self._write, encode_frame({"jsonrpc": "2.0", **message}), written)
        await written.wait()

    async def _write(self, line: bytes, written: anyio.Event) -> None:
        async with self._writing:
            with suppress(*_HUNG_UP):
                await self._stream.send(line)
        written.set()


def _greeting(hello: mcp.InitializeRequestParams, tools: Iterable[str]) -> mcp.InitializeResult:
    known = hello.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS
    return mcp.InitializeResult(
        protocol_version=hello.protocol_version if known else LATEST_HANDSHAKE_VERSION,
        capabilities=mcp.ServerCapabilities(tools=mcp.ToolsCapability()),
        server_info=mcp.Implementation(name=SERVER, version="1"),
        # This is all that the model sees at first, where a provider loads tools on demand.
        instructions=f"Tools from the program that runs you: {', '.join(tools)}",
    )


def _on_the_wire(message: BaseModel) -> Json:
    newer = {"result_type", "ttl_ms", "cache_scope"}  # Of the protocol that has no handshake.
    return message.model_dump(by_alias=True, exclude_none=True, exclude=newer)


def _content(result: object) -> list[mcp.ContentBlock]:
    items = result if isinstance(result, list | tuple) else ()
    pieces = items if any(isinstance(item, Image) for item in items) else [result]
    blocks = [_block(piece) for piece in pieces]
    sizes = (len(b.text if isinstance(b, mcp.TextContent) else b.data) for b in blocks)
    if sum(sizes) > MAX_RESULT_BYTES:
        raise ToolFailed(f"The tool ran, but its result is over {MAX_RESULT_BYTES >> 20} MiB")
    return [*blocks]


def _block(piece: object) -> mcp.TextContent | mcp.ImageContent:
    if isinstance(piece, Image):
        return mcp.ImageContent(data=piece.base64, mime_type=piece.media_type)
    if isinstance(piece, str):
        return mcp.TextContent(text=valid_text(piece))
    try:
        as_json = pydantic_core.to_json(piece, fallback=msgspec.to_builtins, inf_nan_mode="null")
    except ValueError as exc:
        raise ToolFailed(f"The tool ran, but its result is not JSON: {exc}") from exc
    return mcp.TextContent(text=as_json.decode())
