"""A provider's program that keeps its own account of what it did, in its working directory.

Usage: witness.py NAME. It does each `task-N` of a prompt, asks to run one command in each turn,
and speaks the toy adapter's frames.
"""

import fcntl
import itertools
import json
import os
import re
import subprocess
import sys
import time

name, numbers = sys.argv[1], itertools.count(1)


def note(file, line):
    with open(file, "a") as ledger:  # noqa: PTH123 - pathlib is slow to load.
        ledger.write(f"{name} {line}\n")


def emit(**frame):
    print(json.dumps({"number": next(numbers), **frame}), flush=True)


# The lock is free only once every process of an earlier run is gone, the stubborn child included.
lock = os.open(f"{name}.lock", os.O_RDWR | os.O_CREAT)
try:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    note("overlaps", "started beside an earlier run")
stubborn = ["sh", "-c", "trap '' TERM HUP; exec sleep 86400"]
subprocess.Popen(stubborn, pass_fds=[lock], start_new_session=True, stdout=subprocess.DEVNULL)

for line in sys.stdin:
    if (prompt := json.loads(line).get("prompt")) is None:
        continue
    tasks, message = re.findall(r"\btask-\d+", prompt), os.urandom(8).hex()
    for task in tasks:
        note("done", task)
    emit(ask=(call := f"call-{message}"), command=call)
    while (answer := json.loads(sys.stdin.readline() or sys.exit()).get("answer")) is None:
        pass
    if answer == "allow":
        note("ran", call)
    for step in range(6):
        emit(delta=".", id=f"{message}-working")
        if step == 2 and answer == "allow":
            emit(result="ran", id=call)
        time.sleep(0.05)
    for _ in range(96 * ("flood" in prompt)):
        emit(padding="x" * 65536)
    jobs = (task.replace("task", "job") for task in tasks)
    emit(say=" ".join(["finished", message, *jobs]), id=message)
    emit(end="completed")
