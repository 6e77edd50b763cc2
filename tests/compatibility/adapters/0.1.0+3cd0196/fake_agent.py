"""A stand-in for the agent, which speaks JSON lines and needs no model.

`run COMMAND` asks and then runs it, `wait` lasts until it is cancelled, `fail` ends in an error,
and any other prompt is repeated back.
"""

import json
import subprocess
import sys
from uuid import uuid4


def emit(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


def read(*kinds):
    for line in sys.stdin:
        if (frame := json.loads(line))["type"] in kinds:
            return frame
    sys.exit()


def run(command):
    call = uuid4().hex
    emit("ask", id=call, command=command)
    reply = read("answer", "cancel")
    if reply.get("allow"):
        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
        output = (done.stdout + done.stderr).decode(errors="replace")
        emit("result", id=call, output=output, status="failed" if done.returncode else "completed")
    else:
        emit("result", id=call, output="", status="declined")
    emit("ended", outcome="aborted" if reply["type"] == "cancel" else "completed")


def answer(prompt):
    emit("started", id=uuid4().hex, prompt=prompt)
    if prompt.startswith("run "):
        run(prompt.removeprefix("run "))
    elif prompt == "wait":
        read("cancel")
        emit("ended", outcome="aborted")
    elif prompt == "fail":
        emit("ended", outcome="error", error="the prompt asked for a failure")
    else:
        message = uuid4().hex
        for piece in ("You said: ", prompt):
            emit("text", id=message, text=piece)
        emit("ended", outcome="completed")


if __name__ == "__main__":
    if "--version" in sys.argv:
        print("fake agent 0.1.0")
        sys.exit()
    while True:
        answer(read("prompt")["text"])
