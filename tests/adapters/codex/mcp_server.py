"""An MCP server on stdio whose one tool repeats its text after the variable GREETING."""

import json
import os
import sys

TOOL = {"name": "echo", "inputSchema": {"type": "object", "properties": {"text": {}}}}

for line in sys.stdin:
    request, result = json.loads(line), {}
    if request["method"] == "initialize":
        result = {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "demo", "version": "1"},
        }
    elif request["method"] == "tools/list":
        result = {"tools": [TOOL]}
    elif request["method"] == "tools/call":
        text = f"{os.environ['GREETING']} {request['params']['arguments']['text']}"
        result = {"content": [{"type": "text", "text": text}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
