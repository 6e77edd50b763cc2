"""The tools of the agent in `sdk_agent.py`: a shell, a question, and those of its MCP servers."""

import asyncio
import json
import os
from asyncio.subprocess import DEVNULL, PIPE, STDOUT

SCHEMAS = {
    "bash": {"properties": {"command": {}}},
    "write": {"properties": {"path": {}, "content": {}}},
    "question": {
        "properties": {
            "questions": {
                "items": {
                    "properties": {
                        "question": {},
                        "options": {"items": {"properties": {"label": {}}}},
                    }
                }
            }
        }
    },
}


async def shell(command):
    process = await asyncio.create_subprocess_shell(
        command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT
    )
    return (await process.communicate())[0].decode()


class McpClient:
    async def start(self, server):
        """Returns the schemas of the server's tools, by their names."""
        env = os.environ | {pair.name: pair.value for pair in server.env}
        self.process = await asyncio.create_subprocess_exec(
            server.command, *server.args, stdin=PIPE, stdout=PIPE, env=env
        )
        about = {"name": "sdk-agent", "version": "1"}
        await self.ask(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about
        )
        self.send(method="notifications/initialized")
        return {
            tool["name"]: tool["inputSchema"] for tool in (await self.ask("tools/list"))["tools"]
        }

    async def call(self, tool, arguments):
        result = await self.ask("tools/call", name=tool, arguments=arguments)
        return "".join(block["text"] for block in result["content"])

    def send(self, **frame):
        self.process.stdin.write(f"{json.dumps({'jsonrpc': '2.0', **frame})}\n".encode())

    async def ask(self, method, /, **params):
        self.send(id=1, method=method, params=params)
        while "method" in (frame := json.loads(await self.process.stdout.readline())):
            pass
        return frame["result"]
