"""Performs steps, for a turn or for a subagent."""

import json
import re
import threading
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from . import script, tools
from .conversation import Conversation
from .tools import Failure, Interruption, McpServer, Result
from .wire import HARMLESS_TOOLS, Json, new_id

_MOST_SLOW_PIECES = 1_000_000
_PRESENTING_PACE = 0.008
_LOOP_PACE = 0.01
_LONGEST_WAIT = 30 * 86400
_STATUSES = {"x ": "completed", "~ ": "in_progress"}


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
        self.image_sizes: list[int] = []
        self._conversation = conversation
        self._parent = parent
        self._background = background
        self._replies = 0
        self._cut_in_a_call = False
        self._remembered = 0

    def count_reply(self) -> Json:
        """Count as the scripted model would, where each tool call costs another reply."""
        if self._cut_in_a_call:  # The model was not asked again.
            return self._conversation.account(self._replies, own_context=True)
        self._replies += 1
        return self._conversation.account(self._replies, own_context=bool(self._parent))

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
            case "images":
                self._stream([" ".join(map(str, self.image_sizes)) or "none"])
            case "effort":
                self._stream([conversation.effort])
            case "fail":
                details = _http_error(verb, head, tail)
                raise Failure(f"scripted failure with status {details['status']}", **details)
            case "retry":
                self.publish("notice", text="Trying again.", **_http_error(verb, head, tail))
            case "todo":
                self.publish("todo", items=[_item(text.strip()) for text in rest.split("|")])
            case "loop":
                while not self.interruption.wait(_LOOP_PACE):
                    self._perform_all(script.directives(rest))
            case "notice":
                self.publish("notice", text=rest)
            case "compact":
                conversation.context = 0
                self.publish("compacted", text=rest)
            case "novel":
                self.publish("a-frame-from-the-future")
            case _ if not self._use_tool(verb, rest):
                self._stream(_words(rest))

    def _perform_all(self, steps: list[script.Step]) -> None:
        for step in steps:
            if not self.interruption.is_set():
                self.perform(*step)

    def _use_tool(self, verb: str, rest: str) -> bool:
        """Perform a step that calls a tool. Return False if the verb is none of those."""
        head, _, tail = rest.partition(" ")
        match verb:
            case "run":
                self._use("shell", {"command": rest}, lambda call: self._run(call, rest), rest)
            case "read":
                self._use("read", {"path": rest}, lambda _: tools.read(rest))
            case "write":
                self._change(tools.write, f"write {head}:\n{tail}", path=head, content=tail)
            case "edit":
                old, _, new = tail.partition(" ")
                self._change(
                    tools.edit, f"edit {head}: {old} to {new}", path=head, old=old, new=new
                )
            case "delete":
                self._change(tools.delete, f"delete {rest}", path=rest)
            case "move":
                self._change(tools.move, f"move {head} to {tail}", path=head, to=tail)
            case "ask" | "secret":
                text, *options = (piece.strip() for piece in rest.split("|"))
                question = {"text": text, "options": options, "secret": verb == "secret"}
                self._use("ask", question, lambda _: self._ask(question))
            case "plan":
                self._use("plan", {"plan": rest}, lambda _: self._leave_plan_mode(), rest)
            case "call":
                self._call(head, _object(head, tail))
            case "subagent":
                self._use("subagent", {"prompt": rest}, lambda call: self._delegate(call, rest))
            case "background":
                self._delegate_in_background(rest)
            case _:
                return False
        return True

    def _run(self, call: str, command: str) -> Result:
        def show(text: str) -> None:
            frame = {"method": "tool/output", "params": {"call": call, "text": text}}
            self._conversation.wire.send(frame)

        return tools.run(command, self.interruption, show)

    def _change(self, tool: Callable[..., Result], summary: str, **arguments: str) -> None:
        before = tools.text_before(arguments["path"])
        self._use(tool.__name__, arguments, lambda _: tool(**arguments), summary, before=before)

    def _ask(self, question: Json) -> Result:
        if (answer := self._conversation.wire.ask("ask", **question).get("answer")) is None:
            return Result("Nobody answered")
        return Result(f"Got {len(answer)} characters" if question["secret"] else answer)

    def _leave_plan_mode(self) -> Result:
        if self._conversation.mode == "plan":
            self._conversation.mode = "default"
            self.publish("mode", mode="default")
        return Result("The plan is approved")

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
        self,
        tool: str,
        arguments: Json,
        act: Callable[[str], Result],
        summary: str | None = None,
        **facts: object,
    ) -> str:
        """Call a tool, and return the call's id. With a `summary`, it needs approval."""
        call = new_id("call")
        spent = self.count_reply()
        facts |= {"cwd": str(Path.cwd())} | ({} if self._parent else spent)
        self.publish("tool/called", id=call, name=tool, input=arguments, **facts)
        try:
            result = self._refusal(call, tool, summary) or act(call)
        except (Failure, OSError, ValueError) as exc:
            result = Result(str(exc), "failed")
        self._cut_in_a_call = self.interruption.is_set()
        self.publish("tool/returned", call=call, **result._asdict())
        return call

    def _refusal(self, call: str, tool: str, summary: str | None) -> Result | None:
        allowed_in_plans = (*HARMLESS_TOOLS, "plan", *self._conversation.trusted)
        if self._conversation.mode == "plan" and tool not in allowed_in_plans:
            return Result("Plan mode changes nothing. Ask to leave it with a plan", "declined")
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
            self._perform_all(steps)
            result = Result(self.last_message)
        except Failure as exc:
            result = Result(str(exc), "failed")
        self.publish("notice", text=f"The subagent {result.status}.", **self.count_reply())
        return result


def _words(text: str) -> list[str]:
    return re.findall(r"\S+\s*|\s+", text)


def _number(verb: str, text: str, least: int, most: int) -> int:
    if not (re.fullmatch(r"[0-9]{1,9}", text.strip()) and least <= int(text) <= most):
        raise Failure(f"[[{verb}]] takes a number from {least} to {most}, not {text!r}")
    return int(text)


def _http_error(verb: str, status: str, seconds: str) -> Json:
    error: Json = {"status": _number(verb, status, 400, 599)}
    if seconds:
        wait = timedelta(seconds=_number(verb, seconds, 0, _LONGEST_WAIT))
        error["retry_at"] = (datetime.now(UTC) + wait).isoformat()
    return error


def _item(text: str) -> tuple[str, str]:
    return (text[2:], status) if (status := _STATUSES.get(text[:2])) else (text, "pending")


def _object(name: str, text: str) -> Json:
    try:
        arguments = json.loads(text or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise Failure(f"[[call {name}]] takes a JSON object, not {text!r}")
    return arguments
