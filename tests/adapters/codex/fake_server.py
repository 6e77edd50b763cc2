"""A stand-in for `codex app-server`, whose prompt is a JSON list of steps to perform.

A step is a frame to print, "reply" to answer the latest request, {"await": METHOD} or
{"await": ID} to read up to that request or reply, {"result": VALUE} or {"refuse": MESSAGE}. It logs
what it reads.
"""

import json
import re
import sys
from pathlib import Path

HOOK = {
    "key": "gate",
    "eventName": "preToolUse",
    "source": "sessionFlags",
    "command": re.search('command="(.*?)"', " ".join(sys.argv))[1],
    "currentHash": "0",
    "enabled": True,
    "trustStatus": "trusted",
}


def say(frame):
    print(json.dumps(frame), flush=True)


def read():
    line = sys.stdin.readline() or sys.exit()
    with Path("received.jsonl").open("a") as log:
        log.write(line)
    return json.loads(line)


def perform(steps, request):
    for step in steps:
        if step == "reply":
            say({"id": request["id"], "result": {"turn": {"id": "never-runs"}}})
        elif "result" in step:
            say({"id": request["id"], **step})
        elif "refuse" in step:
            say({"id": request["id"], "error": {"code": -32600, "message": step["refuse"]}})
        elif "await" in step:
            while (request := read()).get("method", request.get("id")) != step["await"]:
                pass
        else:
            say(step)


while True:
    frame = read()
    if frame.get("method") == "turn/start":
        perform(json.loads(frame["params"]["input"][0]["text"]), frame)
    elif frame.get("method") == "thread/resume":
        say({"id": frame["id"], "error": {"code": -32603, "message": "the disk is on fire"}})
    elif frame.get("method") == "hooks/list":
        say({"id": frame["id"], "result": {"data": [{"hooks": [HOOK]}]}})
    elif "method" in frame and "id" in frame:
        say({"id": frame["id"], "result": {"thread": {"id": "main"}}})
