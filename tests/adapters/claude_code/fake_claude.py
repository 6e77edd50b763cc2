"""Stands in for Claude Code. Each prompt is a JSON list of steps.

A dict is printed as a frame, with PROMPT standing for the prompt's uuid. "read" waits for a line
on stdin and prints it back as `{"type": "keep_alive", "heard": ...}`. A number is an exit code.
"""

import json
import sys


def read():
    if not (line := sys.stdin.readline()):
        sys.exit(0)
    return json.loads(line)


while request := read():
    if request["type"] == "control_request":
        response = {"subtype": "success", "request_id": request["request_id"]}
        print(json.dumps({"type": "control_response", "response": response}), flush=True)
    if request["type"] != "user":
        continue
    for step in json.loads(request["message"]["content"]):
        if isinstance(step, int):
            sys.exit(step)
        frame = {"type": "keep_alive", "heard": read()} if step == "read" else step
        print(json.dumps(frame).replace("PROMPT", request["uuid"]), flush=True)
