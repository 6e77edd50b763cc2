"""Frames for the fake app server, and a connection to it."""

import json
import sys
from pathlib import Path

import meshkit as mk

COMMAND = [sys.executable, "-I", "-S", str(Path(__file__).with_name("fake_server.py"))]


def connect(cwd, **options):
    return mk.connect("codex", cwd=cwd, command=COMMAND, sandbox="off", **options)


def received(cwd):
    return [json.loads(line) for line in (cwd / "received.jsonl").read_text().splitlines()]


def sent(cwd, method):
    return [frame["params"] for frame in received(cwd) if frame.get("method") == method]


def replies(cwd):
    return [frame for frame in received(cwd) if "method" not in frame]


def script(*steps):
    return json.dumps(steps)


def whole_turn(*steps):
    return script("reply", started(), *steps, completed())


def note(method, thread="main", **params):
    return {"method": method, "params": {"threadId": thread, **params}}


def request(method, key=0, thread="main", **params):
    return {"id": key, **note(method, thread, **params)}


def started(turn="T", thread="main"):
    return note("turn/started", thread, turn={"id": turn})


def completed(turn="T", thread="main", status="completed"):
    return note("turn/completed", thread, turn={"id": turn, "status": status})


def item(kind, name, thread="main", *, stage="completed", **fields):
    return note(f"item/{stage}", thread, item={"type": kind, "id": name, **fields})


def message(name, text, thread="main"):
    return item("agentMessage", name, thread, text=text)


def tokens(total, last, thread="main"):
    usage = {"total": {"inputTokens": total}, "last": {"inputTokens": last}}
    return note("thread/tokenUsage/updated", thread, tokenUsage=usage)


async def first(events, wanted):
    async for event in events:
        if wanted(event):
            return event
    raise AssertionError("the event never came")
