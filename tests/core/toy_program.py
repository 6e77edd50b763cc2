import json
import os
import sys
import time


def write(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def emit(**frame):
    write(json.dumps(frame).encode() + b"\n")


def read():
    return json.loads(sys.stdin.readline() or sys.exit())


names = {"os": os, "sys": sys, "time": time, "write": write, "emit": emit, "read": read}
while True:
    for step in json.loads(read().get("prompt", "[]")):
        if isinstance(step, dict):
            emit(**step)
        else:
            exec(step, names)
