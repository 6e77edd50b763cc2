"""An MCP server with one tool, which tells the value of $SECRET. An argument renames the tool."""

import json
import os
import sys

NAME = sys.argv[1] if sys.argv[1:] else "reveal"

for line in sys.stdin:
    request = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": request.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "vault", "version": "1"},
        },
        "tools/list": {"tools": [{"name": NAME, "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": os.environ["SECRET"]}]},
    }
    if "id" in request:
        result = results.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
