"""The agent's side of JSON-RPC. Any thread may send."""

import itertools
import json
import os
import queue
import sys
import threading
from typing import Any

Json = dict[str, Any]
NO_SUCH_CONVERSATION = 1
NO_SUCH_TURN = 2
CANNOT_STORE = 3
NO_SUCH_EFFORT = 4
NO_SUCH_METHOD = -32601
PRICED_MODEL = "demo-priced"
HARMLESS_TOOLS = ("read", "ask", "subagent")


class Refusal(Exception):
    """Answer a request with an error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(6).hex()}"


def encode(frame: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **frame}, separators=(",", ":")).encode() + b"\n"


class Wire:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._ids = itertools.count(1)
        self._waiting: dict[int, queue.SimpleQueue[Json]] = {}

    def send(self, frame: Json) -> None:
        with self.lock:
            sys.stdout.buffer.write(encode(frame))
            sys.stdout.buffer.flush()

    def ask(self, method: str, **params: object) -> Json:
        """Send a request, and wait for its result."""
        key = next(self._ids)
        self._waiting[key] = reply = queue.SimpleQueue[Json]()
        self.send({"id": key, "method": method, "params": params})
        return reply.get()

    def settle(self, reply: Json) -> None:
        self._waiting.pop(reply["id"]).put(reply.get("result") or {})
