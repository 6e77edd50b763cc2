#!/usr/bin/env python3
"""A fake coding agent that streams numbered, time-stamped text as fast as you ask.

Start it wherever an agent program is expected. It speaks ACP (JSON-RPC over stdio), or
Claude Code's stream-json when `--output-format` is among its arguments; other flags are
ignored. The prompt text holds the settings; these are the defaults:

    count=1000 size=64 per_message=100 rate=0

`count` chunks of `size` text bytes, a new message every `per_message` chunks, `rate`
chunks a second (0 is unlimited). Chunk n (from 0) reads `#<n>@<time.monotonic_ns()>;`,
padded with dots to `size`, so a reader on the same machine can check order, loss and
latency. `session/cancel` or an `interrupt` ends the turn early. When stdin closes, turns
already asked for finish first.
"""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any

Json = dict[str, Any]
DEFAULTS = {"count": 1000, "size": 64, "per_message": 100, "rate": 0}
SESSION = f"00000000-0000-4000-8000-{os.urandom(6).hex()}"  # A conversation has one writer.
BATCH_BYTES = 32 * 1024
message_ids = (f"msg_{n}" for n in count())
uuids = count(1)
stdout_lock = threading.Lock()


def encode(frame: Json) -> bytes:
    return json.dumps(frame, separators=(",", ":")).encode() + b"\n"


def write(data: bytes) -> None:
    try:
        with stdout_lock:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    except BrokenPipeError:
        os._exit(0)


def messages(prompt: Any, cancel: threading.Event) -> Iterator[Iterator[list[bytes]]]:
    """Yield each message of a turn as batches of chunk texts, one batch per write."""
    text = prompt if isinstance(prompt, str) else " ".join(b.get("text", "") for b in prompt)
    settings = DEFAULTS | {k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", text)}
    total, size, rate = settings["count"], settings["size"], settings["rate"]
    per_message = max(1, settings["per_message"])
    per_write = 1 if rate else max(1, BATCH_BYTES // (size + 200))
    began = time.monotonic()

    def batches(start: int, stop: int) -> Iterator[list[bytes]]:
        for first in range(start, stop, per_write):
            if cancel.wait(began + first / rate - time.monotonic() if rate else 0):
                return
            numbers = range(first, min(first + per_write, stop))
            yield [(b"#%d@%d;" % (n, time.monotonic_ns())).ljust(size, b".") for n in numbers]

    for start in range(0, total, per_message):
        if cancel.is_set():
            return
        yield batches(start, min(start + per_message, total))


def rpc(**fields: Any) -> bytes:
    return encode({"jsonrpc": "2.0", **fields})


def acp_turn(request: Json, cancel: threading.Event) -> None:
    params = request["params"]
    for message in messages(params["prompt"], cancel):
        update: Json = {"sessionUpdate": "agent_message_chunk", "messageId": next(message_ids)}
        update["content"] = {"type": "text", "text": "<text>"}
        body = {"sessionId": params["sessionId"], "update": update}
        head, _, tail = rpc(method="session/update", params=body).rpartition(b"<text>")
        for batch in message:
            write(head + (tail + head).join(batch) + tail)
    write(
        rpc(id=request["id"], result={"stopReason": "cancelled" if cancel.is_set() else "end_turn"})
    )


def claude(kind: str, **fields: Any) -> bytes:
    uuid = f"{SESSION[:24]}{next(uuids):012x}"
    return encode({"type": kind, "session_id": SESSION, "uuid": uuid, **fields})


def event(message_id: str, kind: str, **fields: Any) -> bytes:
    body = {"type": kind, **fields}
    return claude("stream_event", event=body, parent_tool_use_id=None, api_message_id=message_id)


def claude_turn(request: Json, cancel: threading.Event) -> None:
    prompt_id = request.get("uuid", "")
    write(claude("system", subtype="init", model="firehose", cwd=str(Path.cwd()), tools=[]))
    if "--replay-user-messages" in sys.argv:
        write(claude("user", message=request["message"], uuid=prompt_id, isReplay=True))
    for message in messages(request["message"]["content"], cancel):
        id_ = next(message_ids)
        delta = event(
            id_, "content_block_delta", index=0, delta={"type": "text_delta", "text": "%b"}
        )
        delta = re.sub(rb'("uuid":".{24}).{12}', rb"\1%012x", delta)
        body = {"id": id_, "type": "message", "role": "assistant", "model": "firehose"}
        write(event(id_, "message_start", message={**body, "content": []}))
        write(
            event(id_, "content_block_start", index=0, content_block={"type": "text", "text": ""})
        )
        texts: list[bytes] = []
        for batch in message:
            write(b"".join([delta % (next(uuids), text) for text in batch]))
            texts += batch
        content = [{"type": "text", "text": b"".join(texts).decode()}]
        write(claude("assistant", message={**body, "content": content}, parent_tool_use_id=None))
        write(event(id_, "content_block_stop", index=0) + event(id_, "message_stop"))
    stopped = cancel.is_set()
    outcome = {
        "subtype": "error_during_execution" if stopped else "success",
        "terminal_reason": "aborted_streaming" if stopped else "completed",
        "is_error": stopped,
        "user_message_uuids": [prompt_id],
    }
    totals = {"duration_ms": 0, "duration_api_ms": 0, "num_turns": 1, "total_cost_usd": 0}
    write(claude("result", result="", **outcome, **totals))


def main(args: list[str]) -> None:
    if "-v" in args or "--version" in args:
        print("2.1.999 (firehose)")
        return
    if args[:2] == ["auth", "status"]:
        print(json.dumps({"loggedIn": True}))
        return
    is_claude = any(arg.split("=")[0] == "--output-format" for arg in args)
    sessions = (f"session_{n}" for n in count())
    cancel = threading.Event()

    def run(
        turn: Callable[[Json, threading.Event], None], request: Json, stop: threading.Event
    ) -> None:
        try:
            turn(request, stop)
        except Exception as error:  # Exit, or the client would wait for ever.
            print(f"firehose: bad prompt: {error!r}", file=sys.stderr, flush=True)
            os._exit(1)

    with ThreadPoolExecutor(max_workers=1) as turns:
        for line in filter(bytes.strip, sys.stdin.buffer):
            request = json.loads(line)
            match is_claude, request.get("type" if is_claude else "method"):
                case (True, "user") | (False, "session/prompt"):
                    turns.submit(run, claude_turn if is_claude else acp_turn, request, cancel)
                case True, "control_request":
                    reply = {
                        "subtype": "success",
                        "request_id": request["request_id"],
                        "response": {},
                    }
                    write(encode({"type": "control_response", "response": reply}))
                    if request["request"]["subtype"] == "interrupt":
                        cancel.set()
                        cancel = threading.Event()
                case False, "session/cancel":
                    cancel.set()
                    cancel = threading.Event()
                case False, "initialize":
                    result = {"protocolVersion": 1, "agentCapabilities": {}, "authMethods": []}
                    write(rpc(id=request["id"], result=result))
                case False, "session/new":
                    write(rpc(id=request["id"], result={"sessionId": next(sessions)}))
                case False, str() if "id" in request:
                    write(
                        rpc(id=request["id"], error={"code": -32601, "message": "Method not found"})
                    )


if __name__ == "__main__":
    main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)  # Python's own tidying would be most of what stopping many agents costs.
