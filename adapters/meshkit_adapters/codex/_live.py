"""Projects the app server's notifications. Subagents are other threads on the same pipe."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import meshkit as mk
from meshkit_adapters.codex import _checklists, _items
from meshkit_adapters.codex._bare_calls import CALLS, OUTPUTS, BareCalls
from meshkit_adapters.codex._failures import Failure, failure, quota_warnings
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
    "windows",
    mk.Gate.LEFT,
)
# One comes at every turn of a model that isn't OpenAI's. The other comes for any `.codex` folder,
# also the empty one that a sandbox leaves.
_ROUTINE_WARNINGS = ("Model metadata for", "Project-local config, hooks, and exec policies")
_TYPE_NAMES = re.compile(r" \[codex_\S+\]")


@dataclass
class Thread:
    """What is known of the main thread or a subagent's. Most of it is about the latest turn."""

    parent: str | None = None
    """For a subagent, the call that started it."""
    label: str | None = None
    """For a subagent, Codex's name for it."""
    model: str | None = None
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
    """For a call that Codex may leave without a result, the one to give it then."""
    asked: dict[str, bool] = field(default_factory=dict)
    """The calls that Codex itself asked about, and whether each was accepted."""
    bare: BareCalls = field(default_factory=lambda: BareCalls(None))
    checklists: Iterator[int] = field(default_factory=itertools.count)
    answer: str = ""
    plan: mk.Json | None = None
    """The item in which the model proposed a plan."""

    def begin(self, turn: mk.Json, cwd: str) -> None:
        self.turn, self.answer, self.bare = turn, "", BareCalls(self.parent, cwd=cwd)
        self.calls, self.held, self.allowed, self.asked = {}, set(), {}, {}
        self.checklists, self.plan = itertools.count(), None

    def see(self, response_item: mk.Json) -> list[mk.Part]:
        """Return what the model's own call or output adds to the items."""
        if response_item["type"] in CALLS:
            # These never become items, and what they cause comes before their output.
            if (call := self.bare.call(response_item)).kind in ("think", "question"):
                return [call]
        elif response_item["type"] in OUTPUTS and (parts := self.bare.output(response_item)):
            for result in (part for part in parts if isinstance(part, mk.ToolResult)):
                self.expected.pop(result.call, None)
            return parts
        return []

    def close_expected(self, *, only_completed: bool = False) -> list[mk.ToolResult]:
        """Return the results of the calls that Codex has left without one."""
        due = [r for r in self.expected.values() if r.status == "completed" or not only_completed]
        return [self.expected.pop(result.call) for result in due]


class Live:
    """The projector of one runtime, and the threads that it has seen."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self.main: str | None = None
        self.threads: dict[str, Thread] = {}
        self._failed_servers: set[str] = set()
        self._limits: mk.Json | None = None
        self._warned_of: set[object] = set()

    def open(self, name: str, model: str | None, meter: Meter | None) -> None:
        self.main, thread = name, self.thread(name)
        thread.parent, thread.model, thread.meter = None, model, meter or thread.meter

    def failure_of(self, turn: mk.Json) -> Failure:
        return failure(turn.get("error"), turn.get("completedAt"), self._limits)

    def thread(self, name: str) -> Thread:
        if (thread := self.threads.get(name)) is None:
            # A subagent may speak before the call that started it has named it.
            calls = (call for known in self.threads.values() for call in known.calls.values())
            parent = next((call.id for call in calls if call.name == "spawn_agent"), name)
            thread = self.threads[name] = Thread(parent)
            thread.model = self.threads[self.main].model if self.main in self.threads else None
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
        if method == "error" and frame["params"].get("willRetry"):
            return self._retrying(frame["params"], frame.get("emittedAtMs", 0) / 1000)
        return self._notification(method, frame.get("params") or {})

    def _retrying(self, params: mk.Json, at: float) -> Iterator[mk.Part]:
        thread = self.thread(params["threadId"])
        # The reply starts again from its beginning, under new ids.
        cut, thread.streams = thread.streams, []
        yield from map(mk.Retract, cut)
        yield failure(params.get("error"), at).notice(None, thread.parent, final=False)

    def _limits_updated(self, limits: mk.Json) -> Iterator[mk.Part]:
        self._limits = limits
        for notice in quota_warnings(limits):
            if notice.retry_at not in self._warned_of:
                self._warned_of.add(notice.retry_at)
                yield notice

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
            case "item/commandExecution/outputDelta":
                return (mk.ToolOutput(params["itemId"], params["delta"]),)
            case "turn/plan/updated":
                number = next(thread.checklists)
                return (_checklists.checklist(params["plan"], params["turnId"], number, parent),)
            case "account/rateLimits/updated":
                return self._limits_updated(params["rateLimits"])
            case "item/started":
                return self._started(thread, _items.normalise(params["item"]))
            case "item/completed":
                return self._completed(thread, _items.normalise(params["item"]))
            case "turn/started":
                thread.begin(params["turn"], self._cwd)
                self._limits = None
            case "rawResponseItem/completed":
                return thread.see(params["item"])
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
                # This follows the outputs of a request's calls.
                return thread.close_expected(only_completed=True)
            case _ if warning := _warning(method, params):
                if not warning.startswith(_ROUTINE_WARNINGS):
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
        if item["type"] != "agent_message":  # One that a tool sends has the id of that call.
            for unfinished in (thread.calls, thread.commands, thread.expected):
                unfinished.pop(item["id"], None)
            thread.bare.shown.add(item["id"])
        for child in _items.spawned_threads(item):
            spawned = self.thread(child)
            spawned.parent, spawned.label = item["id"], item.get("agent_path")
            spawned.model = item.get("model") or thread.model
        match item["type"]:
            case "agent_message" if item.get("delivery") != "async":
                thread.answer = item["text"]
            case "plan":
                thread.plan = item
            case "image_view":
                # Its result waits for the picture, which comes with the output for the model.
                thread.bare.viewed.append(item["id"])
                thread.expected[item["id"]] = mk.ToolResult(item["id"])
                yield from _items.completed(item, thread.parent)[:1]
                return
        yield from _items.completed(item, thread.parent)
        if item["id"] in thread.streams:
            thread.streams.remove(item["id"])
            yield mk.Message(item["id"])

    def _turn_completed(self, thread: Thread, turn: mk.Json) -> Iterator[mk.Part]:
        yield from map(mk.Message, thread.streams)
        thread.streams, thread.turn = [], None
        if thread.parent is not None:
            if turn.get("status") == "failed":
                yield self.failure_of(turn).notice(f"{turn['id']}:error", thread.parent, final=True)
            yield from subagent_spending(
                turn["id"], thread.meter.take(), thread.parent, thread.model
            )


def _warning(method: str, params: mk.Json) -> str | None:
    match method:
        case "warning" | "guardianWarning":
            return str(params["message"])
        case "configWarning" | "deprecationNotice":
            return _items.text_of([params["summary"], params.get("details") or ""])
        case "model/rerouted":
            return f"Codex switched to the model {params.get('toModel')}."
    return None
