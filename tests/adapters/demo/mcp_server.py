"""An MCP server on stdio, written with the official package."""

import os
import sys

SERVER = {"command": sys.executable, "args": [__file__], "env": {"GREETING": "hi"}}

if __name__ == "__main__":
    import anyio
    from mcp.server import MCPServer

    server = MCPServer("test")

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    @server.tool()
    def greet() -> str:
        return os.environ["GREETING"]

    @server.tool()
    async def hang() -> None:
        await anyio.Path("hanging").touch()
        await anyio.sleep_forever()

    server.run()
