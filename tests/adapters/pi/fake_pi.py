"""Stands in for Pi. A prompt is a JSON list of frames to print; "read" waits for a reply."""

import json
import sys

DATA = {
    "get_state": {"sessionId": "fake"},
    "get_commands": {"commands": [{"name": "meshkit-gate", "source": "extension"}]},
    "prompt": {"disposition": "started"},
}


def write(frame):
    print(json.dumps(frame), flush=True)


for line in sys.stdin:
    command = json.loads(line)
    if "streamingBehavior" in command:
        write({"type": "agent_settled", "aborted": False})  # A steer always comes too late.
    if "compaction_start" in command.get("message", ""):
        del command["id"]  # The script acknowledges the prompt, if anything does.
    if "id" in command:
        data = DATA[command["type"]]
        write({"type": "response", "id": command["id"], "success": True, "data": data})
    for step in json.loads(command.get("message", "[]")):
        if step == "read":
            reply = sys.stdin.readline().strip()
            write({"type": "extension_ui_request", "id": "n", "method": "notify", "message": reply})
        else:
            write(step)
