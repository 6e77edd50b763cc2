"""An ACP agent whose prompt is a JSON list of steps. Its argument is a JSON object of settings.

It logs what it receives to `received.jsonl`, and keeps its conversation in `stored.jsonl`.
"""

import json
import sys
from pathlib import Path

SETTINGS = json.loads(sys.argv[1])
SIGNED_IN = Path.home() / ".signed-in"
STORED = Path("stored.jsonl")


def send(**frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def append(path, value):
    with path.open("a") as file:
        print(json.dumps(value), file=file)


def receive():
    line = sys.stdin.readline() or sys.exit()
    append(Path("received.jsonl"), frame := json.loads(line))
    return frame


def notify(update):
    send(method="session/update", params={"sessionId": "S", "update": update})


def prompt(blocks):
    append(STORED, {"sessionUpdate": "user_message_chunk", "content": blocks[0]})
    answer = {"result": {"stopReason": "end_turn"}}
    for step in json.loads(blocks[0]["text"]):
        match step:
            case {"sessionUpdate": _}:
                append(STORED, step)
                notify(step)
            case {"method": _}:
                send(id=3, **step)  # The same id as the client's own first prompt.
                while "method" in (frame := receive()):
                    if frame["method"] == "session/cancel":
                        answer = {"result": {"stopReason": "cancelled"}}
            case {"print": text}:
                print(text, flush=True)
            case {"exit": code}:
                sys.exit(code)
            case _:
                answer = step
    return answer


def answer(method, params):
    if method == "authenticate" and "sign-ins" in SETTINGS:
        SIGNED_IN.write_text(params["methodId"])
    if method == "session/new" and "sign-ins" in SETTINGS and not SIGNED_IN.exists():
        print("no saved sign-in", file=sys.stderr, flush=True)
        return {"error": {"code": -32000, "message": "Authentication required"}}
    if method in SETTINGS:
        return SETTINGS[method]
    match method:
        case "initialize":
            print(SETTINGS.get("banner", ""), end="")
            offer = {"protocolVersion": 1, "agentCapabilities": SETTINGS.get("can", {})}
            return {"result": offer | {"authMethods": SETTINGS.get("sign-ins", [])}}
        case "session/new":
            return {"result": {"sessionId": "S"}}
        case "session/prompt":
            return prompt(params["prompt"])
        case "session/load":
            for line in STORED.read_text().splitlines():
                notify(json.loads(line))
    return {"result": None}


if sys.argv[2:] == ["--login"]:
    SIGNED_IN.write_text(input("Code: "))
    sys.exit()
while True:
    request = receive()
    if "id" in request:
        send(id=request["id"], **answer(request["method"], request["params"]))
