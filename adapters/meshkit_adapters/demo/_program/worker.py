"""Performs steps, for a turn or for a subagent."""

import json
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from . import script, tools
from .store import Store
from .tools import Failure, Interruption, McpServer, Result
from .wire import Json, Wire, new_id

_MOST_SLOW_PIECES = 1_000_000
_PRESENTING_PACE = 0.008


@dataclass
class Conversation:
    wire: Wire
    store: Store
    model: str
    instructions: str
    output_schema: Json | None
    servers: list[McpServer]
    pace: float
    gate: bool

    def publish(self, method: str, **params: object) -> None:
        """Store a frame, then send it."""
        with self.wire.lock:
            self.wire.send(self.store.add(method, params))


class Worker:
    def __init__(
        self,
        conversation: Conversation,
        interruption: Interruption,
        parent: str | None = None,
        *,
        background: bool = False,
    ) -> None:
        self.interruption = interruption
        self.last_message = ""
        self._conversation = conversation
        self._parent = parent
        self._background = background
        self._replies = 1
        self._remembered = 0

    @property
    def tokens(self) -> Json:
        """What the scripted model would report: each tool call costs another reply."""
        return {"input": 100 * self._replies, "output": 10 * self._replies}

    def hear(self, prompt: str) -> list[script.Step]:
        self._remembered = len(self._conversation.store.texts)
        self.publish("user-message", text=prompt)
        return script.steps(prompt, self._conversation.instructions)

    def publish(self, method: str, **params: object) -> None:
        self._conversation.publish(method, **{"id": new_id("ev"), "parent": self._parent} | params)

    def perform(self, verb: str, rest: str) -> None:
        conversation = self._conversation
        head, _, tail = rest.partition(" ")
        match verb:
            case "think":
                self._stream(_words(rest), kind="reasoning")
            case "present":
                self._stream(_words(rest), pace=_PRESENTING_PACE)
            case "slow":
                count = _number(verb, rest, 0, _MOST_SLOW_PIECES)
                self._stream((f"{n} " for n in range(count)), pace=0.1)
            case "recall":
                earlier = [conversation.instructions, *conversation.store.texts[: self._remembered]]
                self._stream(["remembered" if any(rest in text for text in earlier) else "unknown"])
            case "model":
                self._stream([conversation.model])
            case "fail":
                raise Failure(f"scripted failure with status {_number(verb, rest, 400, 599)}")
            case "notice":
                self.publish("notice", text=rest)
            case "compact":
                self.publish("compacted", text=rest)
            case "novel":
                self.publish("a-frame-from-the-future")
            case "run":
                arguments = {"command": rest}
                self._use("shell", arguments, lambda _: tools.run(rest, self.interruption), rest)
            case "read":
                self._use("read", {"path": rest}, lambda _: tools.read(rest))
            case "write":
                arguments, summary = {"path": head, "content": tail}, f"write {head}:\n{tail}"
                self._use("write", arguments, lambda _: tools.write(head, tail), summary)
            case "call":
                self._call(head, _object(head, tail))
            case "subagent":
                self._use("subagent", {"prompt": rest}, lambda call: self._delegate(call, rest))
            case "background":
                self._delegate_in_background(rest)
            case _:
                self._stream(_words(rest))

    def _stream(
        self, pieces: Iterable[str], *, kind: str = "assistant-message", pace: float = 0
    ) -> None:
        name, said = new_id("msg"), []
        for piece in pieces:
            said.append(piece)
            delta = {"id": name, "text": piece, "kind": kind, "parent": self._parent}
            self._conversation.wire.send({"method": "delta", "params": delta})
            if self.interruption.wait(pace or self._conversation.pace):
                break
        self.publish(kind, id=name, text="".join(said))
        if kind == "assistant-message":
            self.last_message = "".join(said)

    def _use(
        self, tool: str, arguments: Json, act: Callable[[str], Result], summary: str | None = None
    ) -> str:
        """Call a tool, and return the call's id. With a `summary`, it needs approval."""
        call = new_id("call")
        self.publish("tool/called", id=call, name=tool, input=arguments)
        try:
            result = self._refusal(call, tool, summary) or act(call)
        except (Failure, OSError, ValueError) as exc:
            result = Result(str(exc), "failed")
        self.publish("tool/returned", call=call, **result._asdict())
        self._replies += 1
        return call

    def _refusal(self, call: str, tool: str, summary: str | None) -> Result | None:
        if summary is None and not self._conversation.gate:
            return None
        asked = {"call": call, "tool": tool, "summary": summary or tool, "routine": summary is None}
        answer = self._conversation.wire.ask("approve", **asked, background=self._background)
        if answer.get("allowed") and not self.interruption.is_set():
            return None
        return Result(answer.get("reason") or "Permission was denied", "declined")

    def _call(self, ending: str, arguments: Json) -> None:
        causes = [f"no MCP server offers a tool whose name ends in {ending!r}"]
        for server in self._conversation.servers:
            try:
                offered = server.tools(self.interruption)
            except Failure as exc:
                self.publish("notice", text=str(exc), severity="warning")
                causes.append(str(exc))
                continue
            for tool in offered:
                if f"mcp__{server.name}__{tool}".endswith(ending):
                    self._call_server(server, tool, arguments)
                    return
        raise Failure("; ".join(causes))

    def _call_server(self, server: McpServer, tool: str, arguments: Json) -> None:
        name = f"mcp__{server.name}__{tool}"
        self._use(name, arguments, lambda _: server.call(tool, arguments, self.interruption))

    def _delegate(self, call: str, prompt: str) -> Result:
        subagent = Worker(self._conversation, self.interruption, call, background=self._background)
        return subagent._serve(subagent.hear(prompt))

    def _delegate_in_background(self, prompt: str) -> None:
        arguments = {"prompt": prompt, "background": True}
        call = self._use("subagent", arguments, lambda _: Result("Started in the background"))
        subagent = Worker(self._conversation, Interruption(), call, background=True)
        steps, send = subagent.hear(prompt), self._conversation.wire.send

        def serve() -> None:
            subagent._serve(steps)
            send({"method": "background", "params": {"change": -1}})

        send({"method": "background", "params": {"change": 1}})
        threading.Thread(target=serve, daemon=True).start()

    def _serve(self, steps: list[script.Step]) -> Result:
        """Work as a subagent, whose tokens aren't in its parent's count."""
        try:
            for step in steps:
                if not self.interruption.is_set():
                    self.perform(*step)
            result = Result(self.last_message)
        except Failure as exc:
            result = Result(str(exc), "failed")
        self.publish("notice", text=f"The subagent {result.status}.", tokens=self.tokens)
        return result


def _words(text: str) -> list[str]:
    return re.findall(r"\S+\s*|\s+", text)


def _number(verb: str, text: str, least: int, most: int) -> int:
    if not (re.fullmatch(r"[0-9]{1,9}", text.strip()) and least <= int(text) <= most):
        raise Failure(f"[[{verb}]] takes a number from {least} to {most}, not {text!r}")
    return int(text)


def _object(name: str, text: str) -> Json:
    try:
        arguments = json.loads(text or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise Failure(f"[[call {name}]] takes a JSON object, not {text!r}")
    return arguments
