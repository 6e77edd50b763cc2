"""An MCP server on stdio. One tool gives a picture, and the other asks for a name by a form."""

import json
import sys

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
SERVER = {"command": sys.executable, "args": ["-I", "-S", __file__]}
FORM = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


def say(**frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def result(method, params):
    match method, params.get("name"):
        case "initialize", _:
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "desk", "version": "1"}}
            return about | {"protocolVersion": params["protocolVersion"]}
        case "tools/list", _:
            tools = ("draw", "greet")
            return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in tools]}
        case "tools/call", "draw":
            picture = {"type": "image", "mimeType": "image/png", "data": PIXEL}
            return {"content": [{"type": "text", "text": "a pixel"}, picture]}
        case "tools/call", "greet":
            form = {"message": "Who are you?", "requestedSchema": FORM}
            say(id="form", method="elicitation/create", params=form)
            name = json.loads(input())["result"].get("content", {}).get("name")
            return {"content": [{"type": "text", "text": f"Hello, {name}"}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            say(id=request["id"], result=result(request["method"], request.get("params") or {}))
