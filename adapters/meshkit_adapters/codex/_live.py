"""Projects the app server's notifications. Subagents are other threads on the same pipe."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import meshkit as mk
from meshkit_adapters.codex import _items
from meshkit_adapters.codex._bare_calls import CALLS, OUTPUTS, BareCalls
from meshkit_adapters.codex._usage import Meter, subagent_spending

# The starts of methods that report progress or state, of which no event is made.
_NOISE = (
    "account/",
    "app/",
    "autoApprovalReview/",
    "command/exec/",
    "externalAgentConfig/",
    "fs/",
    "fuzzyFileSearch/",
    "hook/",
    "item/autoApprovalReview/",
    "item/commandExecution/",
    "item/fileChange/",
    "item/mcpToolCall/",
    "item/reasoning/",
    "mcpServer/",
    "model/",
    "modelProvider/",
    "process/",
    "project/",
    "rawResponse/",
    "remoteControl/",
    "serverRequest/",
    "skills/",
    "thread/",
    "turn/diff/",
    "turn/moderationMetadata",
    "turn/plan/",
    "windows",
    mk.Gate.LEFT,
)
# This comes at every turn of a model that isn't OpenAI's.
_ROUTINE_WARNING = "Model metadata for"
_TYPE_NAMES = re.compile(r" \[codex_\S+\]")


@dataclass
class Thread:
    """What is known of the main thread or a subagent's. Most of it is about the latest turn."""

    parent: str | None = None
    """For a subagent, the call that started it."""
    label: str | None = None
    """For a subagent, Codex's name for it."""
    turn: mk.Json | None = None
    meter: Meter = field(default_factory=Meter)
    streams: list[str] = field(default_factory=list)
    """The items whose text is unfinished."""
    calls: dict[str, mk.ToolCall] = field(default_factory=dict)
    """The tool calls that have started and have no result yet."""
    commands: dict[str, str] = field(default_factory=dict)
    """The text of each command that has no result yet, also from earlier turns."""
    held: set[str] = field(default_factory=set)
    """The calls that the gate's hook asked about."""
    undecided: dict[str, mk.ToolCall] = field(default_factory=dict)
    """The calls that wait at the gate, or did when their turn was interrupted."""
    allowed: dict[str, mk.ToolCall] = field(default_factory=dict)
    """The calls that the caller allowed at the gate, as they were shown there."""
    expected: dict[str, mk.ToolResult] = field(default_factory=dict)
    """For each allowed call that only the gate has shown, its result if Codex never gives one."""
    asked: dict[str, bool] = field(default_factory=dict)
    """The calls that Codex itself asked about, and whether each was accepted."""
    bare: BareCalls = field(default_factory=lambda: BareCalls(None))
    answer: str = ""

    def begin(self, turn: mk.Json) -> None:
        self.turn, self.answer, self.bare = turn, "", BareCalls(self.parent)
        self.calls, self.held, self.allowed, self.asked = {}, set(), {}, {}

    def see(self, response_item: mk.Json) -> list[mk.Part]:
        """Return what the model's own call or output adds to the items."""
        if response_item["type"] in CALLS:
            self.bare.call(response_item)
        elif response_item["type"] in OUTPUTS and (parts := self.bare.output(response_item)):
            self.expected.pop(response_item["call_id"], None)
            return parts
        return []

    def close_expected(self) -> list[mk.ToolResult]:
        """Return the results of the calls that Codex has left without one."""
        results, self.expected = list(self.expected.values()), {}
        return results


class Live:
    """The projector of one runtime, and the threads that it has seen."""

    def __init__(self) -> None:
        self.main: str | None = None
        self.threads: dict[str, Thread] = {}
        self._failed_servers: set[str] = set()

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
                thread.begin(params["turn"])
            case "rawResponseItem/completed":
                return thread.see(params["item"])
            case "error" if params.get("willRetry"):
                # The reply starts again from its beginning, under new ids.
                cut, thread.streams = thread.streams, []
                cause = _items.failure(params.get("error"))
                return (*map(mk.Retract, cut), mk.Notice(cause, severity="warning", parent=parent))
            case "mcpServer/startupStatus/updated" if params.get("status") == "failed":
                cause = _TYPE_NAMES.sub("", str(params.get("error")))
                text = f"The MCP server {params['name']} didn't start: {cause}"
                if parent is None or params["name"] not in self._failed_servers:
                    self._failed_servers.add(params["name"])
                    return (mk.Notice(text, severity="warning", parent=parent),)
            case "turn/completed":
                return self._turn_completed(thread, params["turn"])
            case "thread/tokenUsage/updated":
                usage = params["tokenUsage"]
                if thread.turn is None:
                    thread.meter.start_at(usage["total"])
                else:
                    thread.meter.observe(usage["total"], usage.get("last"))
            case _ if warning := _warning(method, params):
                if not warning.startswith(_ROUTINE_WARNING):
                    return (mk.Notice(warning, severity="warning", parent=parent),)
            case _ if method not in ("error", "warning") and not method.startswith(_NOISE):
                return (mk.Unknown(method, parent=parent),)
        return None

    def _started(self, thread: Thread, item: mk.Json) -> Iterator[mk.Part]:
        if item["type"] != "sub_agent_activity":
            # Text that a steer cut off is never completed.
            yield from map(mk.Message, thread.streams)
            thread.streams = []
        if item["type"] in ("agent_message", "plan", "reasoning"):
            thread.streams.append(item["id"])
        elif call := _items.tool_call(item, thread.parent):
            thread.calls[call.id] = call
            thread.expected.pop(call.id, None)
            thread.bare.shown.add(call.id)
            if item["type"] == "command_execution":
                thread.commands[call.id] = call.input["command"]
            yield call

    def _completed(self, thread: Thread, item: mk.Json) -> Iterator[mk.Part]:
        for unfinished in (thread.calls, thread.commands, thread.expected):
            unfinished.pop(item["id"], None)
        thread.bare.shown.add(item["id"])
        for child in _items.spawned_threads(item):
            spawned = self.thread(child)
            spawned.parent, spawned.label = item["id"], item.get("agent_path")
        if item["type"] == "agent_message":
            thread.answer = item["text"]
        yield from _items.completed(item, thread.parent)
        if item["id"] in thread.streams:
            thread.streams.remove(item["id"])
            yield mk.Message(item["id"])

    def _turn_completed(self, thread: Thread, turn: mk.Json) -> Iterator[mk.Part]:
        yield from map(mk.Message, thread.streams)
        thread.streams, thread.turn = [], None
        if thread.parent is not None:
            if turn.get("status") == "failed":
                cause = _items.failure(turn.get("error"))
                yield mk.Notice(cause, f"{turn['id']}:error", "error", parent=thread.parent)
            yield from subagent_spending(turn["id"], thread.meter.take(), thread.parent)


def _warning(method: str, params: mk.Json) -> str | None:
    match method:
        case "warning" | "guardianWarning":
            return str(params["message"])
        case "configWarning" | "deprecationNotice":
            return _items.text_of([params["summary"], params.get("details") or ""])
        case "model/rerouted":
            return f"Codex switched to the model {params.get('toModel')}."
    return None
