"""An MCP server on stdio with one tool, which gives the value of $SECRET."""

import json
import os
import sys

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "vault", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "reveal", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": os.environ["SECRET"]}]},
}
UNKNOWN = {"error": {"code": -32601, "message": "Method not found"}}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        method = request["method"]
        answer = {"result": RESULTS[method]} if method in RESULTS else UNKNOWN
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
