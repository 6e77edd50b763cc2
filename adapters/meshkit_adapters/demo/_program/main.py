"""The agent's command line, and the loop that serves requests."""

import argparse
import json
import os
import sys

from .conversation import OFFER, Conversation
from .store import Store
from .tools import McpServer
from .turn import Turn
from .wire import CANNOT_STORE, NO_SUCH_METHOD, NO_SUCH_TURN, Json, Refusal, Wire


class Agent:
    def __init__(self, pace: float) -> None:
        self._pace = pace
        self._wire = Wire()
        self._conversation: Conversation | None = None
        self._turn: Turn | None = None

    def receive(self, frame: Json) -> None:
        if "method" not in frame:
            self._wire.settle(frame)
            return
        try:
            reply = {"result": self._serve(frame["method"], frame.get("params", {}))}
        except Refusal as refusal:
            reply = {"error": {"code": refusal.code, "message": str(refusal)}}
        except OSError as exc:
            reply = {
                "error": {"code": CANNOT_STORE, "message": f"demo can't keep its files: {exc}"}
            }
        if "id" in frame:
            self._wire.send({"id": frame["id"], **reply})

    def _serve(self, method: str, params: Json) -> Json:
        if method == "open":
            self._conversation = self._open(params)
            return {"conversation": self._conversation.store.ref}
        if method == "describe":
            return OFFER
        if method == "configure" and self._conversation:
            self._conversation.configure(**params)
        elif method == "prompt" and self._conversation:
            self._turn = Turn(self._conversation, params["text"], params["images"])
        elif method == "steer":
            self._find_turn(params["turn"]).steer(params["text"])
        elif method == "interrupt":
            self._find_turn(params["turn"]).interruption.set()
        else:
            raise Refusal(NO_SUCH_METHOD, f"can't serve {method}")
        return {}

    def _open(self, params: Json) -> Conversation:
        servers = params["mcp_servers"]
        return Conversation(
            wire=self._wire,
            store=Store(params["resume"], fork=params["fork"]),
            model=params["model"] or "demo",
            instructions=params["instructions"] or "",
            output_schema=params["output_schema"],
            servers=[McpServer(name, each, self._wire) for name, each in servers.items()],
            pace=self._pace,
            gate=params["gate"],
        )

    def _find_turn(self, name: str) -> Turn:
        if self._turn is None or self._turn.id != name:
            raise Refusal(NO_SUCH_TURN, "no such turn")
        return self._turn


def main() -> None:
    parser = argparse.ArgumentParser("demo", description="meshkit's demo agent")
    parser.add_argument("--version", action="version", version="1.0")
    parser.add_argument("--login", action="store_true", help="show what a sign-in is like")
    parser.add_argument("--pace", type=float, default=0, help="seconds between streamed words")
    options = parser.parse_args()
    if options.login:
        print("The demo needs no account. Press Enter to finish.", flush=True)
        sys.stdin.readline()
        return
    agent = Agent(options.pace)
    for line in sys.stdin.buffer:
        agent.receive(json.loads(line))
    # A usual exit would abort if another thread held stdout. Nothing is left in a buffer.
    os._exit(0)
