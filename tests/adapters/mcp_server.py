"""An MCP server on stdio, quick to start. Its one tool gives $SECRET, and then its argument."""

import json
import os
import sys


def vault(secret, tool="reveal"):
    """The server as an entry of `mcp_servers`."""
    return {"command": sys.executable, "args": [__file__, tool], "env": {"SECRET": secret}}


def answer(method, params):
    match method:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "vault", "version": "1"}}
            return {"result": about | {"protocolVersion": params["protocolVersion"]}}
        case "tools/list":
            schema = {"type": "object", "properties": {"text": {"type": "string"}}}
            return {"result": {"tools": [{"name": sys.argv[1], "inputSchema": schema}]}}
        case "tools/call":
            text = os.environ["SECRET"] + params.get("arguments", {}).get("text", "")
            return {"result": {"content": [{"type": "text", "text": text}]}}
        case "ping":
            return {"result": {}}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = answer(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
