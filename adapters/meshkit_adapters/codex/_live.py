"""Projects the app server's notifications. Subagents are other threads on the same pipe."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import meshkit as mk
from meshkit_adapters.codex import _items
from meshkit_adapters.codex._usage import Meter, subagent_spending

# The starts of methods that report progress or state, of which no event is made.
_NOISE = (
    "account/",
    "app/",
    "autoApprovalReview/",
    "fs/",
    "hook/",
    "item/autoApprovalReview/",
    "item/commandExecution/",
    "item/fileChange/",
    "item/mcpToolCall/",
    "item/reasoning/",
    "mcpServer/",
    "model/",
    "modelProvider/",
    "project/",
    "remoteControl/",
    "serverRequest/",
    "skills/",
    "thread/",
    "turn/diff/",
    "turn/moderationMetadata",
    "turn/plan/",
)
# One comes at every turn of a model that isn't OpenAI's. The other comes at every start, because
# the sandbox stands an empty, read-only `.codex` in the working directory.
_ROUTINE_WARNINGS = ("Model metadata for", "Project-local config, hooks, and exec policies")


@dataclass
class Thread:
    parent: str | None = None
    """For a subagent, the call that started it."""
    turn: mk.Json | None = None
    meter: Meter = field(default_factory=Meter)
    streams: list[mk.Part] = field(default_factory=list)
    """The parts that close its unfinished text."""
    calls: dict[str, mk.ToolCall] = field(default_factory=dict)
    """The tool calls of its latest turn that have no result yet."""
    asked: dict[str, bool] = field(default_factory=dict)
    """The calls of that turn that asked for approval, and whether each got it."""
    answer: str = ""


class Live:
    def __init__(self) -> None:
        self.main: str | None = None
        self.threads: dict[str, Thread] = {}

    def open(self, name: str, meter: Meter | None) -> None:
        self.main, thread = name, self.thread(name)
        thread.parent, thread.meter = None, meter or thread.meter

    def thread(self, name: str) -> Thread:
        if (thread := self.threads.get(name)) is None:
            # A subagent may speak before the call that started it has named it.
            calls = (call for known in self.threads.values() for call in known.calls.values())
            parent = next((call.id for call in calls if call.name == "spawn_agent"), name)
            thread = self.threads[name] = Thread(parent)
        return thread

    def project(self, frame: mk.Json) -> Iterable[mk.Part] | None:
        method = frame.get("method")
        if method == "item/agentMessage/delta":
            params = frame["params"]
            thread = self.threads.get(params["threadId"]) or self.thread(params["threadId"])
            return (
                mk.Delta(params["itemId"], params["delta"], "assistant-message", thread.parent),
            )
        if method is None or "id" in frame:
            return None
        return self._notification(method, frame.get("params") or {})

    def _notification(self, method: str, params: mk.Json) -> Iterable[mk.Part] | None:
        thread = self.thread(name) if (name := params.get("threadId")) else Thread()
        parent = thread.parent if self.main else None
        match method:
            case "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta":
                return (mk.Delta(params["itemId"], params["delta"], "reasoning", parent),)
            case "item/reasoning/summaryPartAdded" if params.get("summaryIndex"):
                return (mk.Delta(params["itemId"], "\n\n", "reasoning", parent),)
            case "item/plan/delta":
                return (mk.Delta(params["itemId"], params["delta"], parent=parent),)
            case "item/started":
                return self._started(thread, _items.normalise(params["item"]))
            case "item/completed":
                return self._completed(thread, _items.normalise(params["item"]))
            case "turn/started":
                thread.turn, thread.answer = params["turn"], ""
                thread.calls, thread.asked = {}, {}
            case "turn/completed":
                return self._turn_completed(thread, params["turn"])
            case "thread/tokenUsage/updated":
                usage = params["tokenUsage"]
                if thread.turn is None:
                    thread.meter.start_at(usage["total"])
                else:
                    thread.meter.observe(usage["total"], usage.get("last"))
            case _ if warning := _warning(method, params):
                if not warning.startswith(_ROUTINE_WARNINGS):
                    return (mk.Notice(warning, severity="warning", parent=parent),)
            case _ if method not in ("error", "warning") and not method.startswith(_NOISE):
                return (mk.Unknown(method, parent=parent),)
        return None

    def _started(self, thread: Thread, item: mk.Json) -> Iterator[mk.Part]:
        if item["type"] != "sub_agent_activity":
            # Text that a steer cut off is never completed.
            yield from thread.streams
            thread.streams = []
        if item["type"] in ("agent_message", "plan", "reasoning"):
            thread.streams.append(mk.Message(item["id"]))
        elif call := _items.tool_call(item, thread.parent):
            thread.calls[call.id] = call
            yield call

    def _completed(self, thread: Thread, item: mk.Json) -> Iterator[mk.Part]:
        thread.calls.pop(item["id"], None)
        for child in _items.spawned_threads(item):
            self.thread(child).parent = item["id"]
        if item["type"] == "agent_message":
            thread.answer = item["text"]
        yield from _items.completed(item, thread.parent)

    def _turn_completed(self, thread: Thread, turn: mk.Json) -> Iterator[mk.Part]:
        yield from thread.streams
        thread.streams, thread.turn = [], None
        if thread.parent is not None:
            if turn.get("status") == "failed":
                cause = _items.failure(turn.get("error"))
                yield mk.Notice(cause, f"{turn['id']}:error", "error", parent=thread.parent)
            yield from subagent_spending(turn["id"], thread.meter.take(), thread.parent)


def _warning(method: str, params: mk.Json) -> str | None:
    match method:
        case "error" if params.get("willRetry"):
            return _items.failure(params.get("error"))
        case "warning" | "guardianWarning":
            return str(params["message"])
        case "configWarning" | "deprecationNotice":
            return _items.text_of([params["summary"], params.get("details") or ""])
        case "model/rerouted":
            return f"Codex switched to the model {params.get('toModel')}."
        case "mcpServer/startupStatus/updated" if params.get("status") == "failed":
            return f"The MCP server {params['name']} didn't start: {params.get('error')}"
    return None
