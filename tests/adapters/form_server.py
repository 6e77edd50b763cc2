"""An MCP server whose tool `order` asks for a form, and says how many it was told."""

import json
import sys

SERVER = {"command": sys.executable, "args": ["-I", "-S", __file__]}
FIELDS = {"count": {"type": "integer"}, "code": {"type": "string", "writeOnly": True}}
FORM = {"message": "Order", "requestedSchema": {"type": "object", "properties": FIELDS}}


def send(**frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def serve(method):
    if method == "initialize":
        about = {"name": "shop", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method != "tools/call":
        return {"tools": [{"name": "order", "inputSchema": {"type": "object"}}]}
    send(id="form", method="elicitation/create", params=FORM)
    given = json.loads(sys.stdin.readline())["result"].get("content", {})
    text = f"{given.get('count')!r} with a code of {len(given.get('code', ''))}"
    return {"content": [{"type": "text", "text": text}]}


if __name__ == "__main__":
    while line := sys.stdin.readline():
        if "id" in (request := json.loads(line)):
            send(id=request["id"], result=serve(request["method"]))
