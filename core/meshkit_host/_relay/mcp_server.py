"""The stdio MCP server that a member's provider starts. Run it with `python -m`."""

from typing import Any

from meshkit_host._base.imports import without_collecting
from meshkit_host._relay.relay import SERVER_NAME, Relay, ToolFailed


def main() -> None:
    with without_collecting():
        import anyio
        from anyio.to_thread import run_sync
        from mcp import stdio_server, types
        from mcp.server.lowlevel import Server

    relay = Relay()

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(name=t["name"], description=t["description"], input_schema=t["inputSchema"])
            for t in await run_sync(relay.tools)
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            arguments, failed = call.arguments or {}, False
            text = await run_sync(relay.call, call.name, arguments, abandon_on_cancel=True)
        except ToolFailed as exc:
            text, failed = str(exc), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    async def serve() -> None:
        server = Server(SERVER_NAME, version="1", on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


if __name__ == "__main__":
    main()
