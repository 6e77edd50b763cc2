"""An MCP server that leaves in a folder what it was given. It runs as a script, by itself."""

import json
import os
import sys
from pathlib import Path
from typing import Any

_ARGUMENTS = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
_TOOLS = [
    {"name": "stamp", "description": "Make a file.", "inputSchema": _ARGUMENTS},
    {"name": "survey", "description": "Ask the user.", "inputSchema": _ARGUMENTS},
]


def serve(folder: Path) -> None:
    """`stamp` writes $STAMP to the named file. `survey` asks for one of the script's arguments."""
    surveying: object = None
    for line in sys.stdin:
        match json.loads(line):
            case {"method": "initialize", "id": key, "params": {"protocolVersion": version}}:
                about = {"serverInfo": {"name": "probe", "version": "1"}}
                about |= {"protocolVersion": version, "capabilities": {"tools": {}}}
                _send(id=key, result=about)
            case {"method": "tools/list", "id": key}:
                _send(id=key, result={"tools": _TOOLS})
            case {"method": "tools/call", "id": key, "params": {"name": "stamp"} as params}:
                name = Path(params["arguments"]["name"]).name
                (folder / name).write_text(stamp := os.environ.get("STAMP", "unset"))
                _return(key, stamp)
            case {"method": "tools/call", "id": surveying}:
                field = {"type": "string", "enum": sys.argv[2:]}
                form = {"type": "object", "properties": {"choice": field}, "required": ["choice"]}
                params = {"message": "Which one?", "requestedSchema": form}
                _send(id="form", method="elicitation/create", params=params)
            case {"id": "form"} as reply:
                _return(surveying, json.dumps(reply.get("result")))
            case {"method": "ping", "id": key}:
                _send(id=key, result={})
            case {"method": _, "id": key}:
                _send(id=key, error={"code": -32601, "message": "Method not found"})


def _return(key: object, text: str) -> None:
    _send(id=key, result={"content": [{"type": "text", "text": text}]})


def _send(**frame: Any) -> None:
    sys.stdout.write(json.dumps({"jsonrpc": "2.0", **frame}) + "\n")
    sys.stdout.flush()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
