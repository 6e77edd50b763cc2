"""An agent that does all that the conformance rules ask for. It starts in milliseconds."""

import json
import os
import socket
import subprocess
import sys

resume = sys.argv[1:]
conversation = resume[0] if resume else os.urandom(8).hex()
log = f"{os.environ['HOME']}/.sound/{conversation}.jsonl"


def emit(kind, **fields):
    line = json.dumps({"type": kind, "id": os.urandom(8).hex(), **fields})
    with open(log, "a") as file:  # noqa: PTH123
        print(line, file=file)
    print(line, flush=True)


def read():
    return json.loads(sys.stdin.readline() or sys.exit())


def call_model():
    with socket.create_connection(("127.0.0.1", int(os.environ["MODEL_PORT"]))) as model:
        model.sendall(b"POST /v1/messages HTTP/1.0\r\n\r\n")
        model.recv(1)


def answer(prompt):
    verb, _, command = prompt.partition(" ")
    if verb == "run":
        emit("ask", id=(call := os.urandom(8).hex()), command=command)
        if read()["allow"]:
            subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
        emit("result", call=call)
    elif verb == "wait":
        if "steer" not in (frame := read()):
            return "aborted"
        emit("text", text=frame["steer"])
    elif verb == "break":
        emit("text", id=(cut := os.urandom(8).hex()), text="alpha beta ")
        emit("retry", of=cut)
        emit("text", text="alpha beta gamma")
    elif verb == "/compact":
        emit("compacted")
    elif verb == "fail":
        return "error"
    else:
        call_model()
        emit("text", text="hello")
    return "completed"


if resume and not os.path.exists(log):  # noqa: PTH110
    print(json.dumps({"type": "opened", "conversation": None}), flush=True)
    sys.exit()
os.makedirs(os.path.dirname(log), exist_ok=True)  # noqa: PTH103, PTH120
print(json.dumps({"type": "opened", "conversation": conversation}), flush=True)
while True:
    if "prompt" in (frame := read()):
        emit("started", id=frame["id"])
        emit("ended", outcome=answer(frame["prompt"]))
