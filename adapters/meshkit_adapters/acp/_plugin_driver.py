"""The driver of an ACP agent that runs a plugin of meshkit's, which holds every tool call.

The plugin describes a call in `_meshkit/call`, and then asks on the gate's socket with only that
description's key. The agent may ask about the same call by its own rules, before or after. One yes
from a person serves for both.
"""

import json
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any, ClassVar

import meshkit as mk

from . import _failures, _wire
from ._built_ins import BuiltInsProjector, edit_of
from ._calls import Call
from ._driver import AcpDriver

DENIED = "Permission was denied: "
"""How the result of a call starts if the gate denied it."""
_SECONDS_TO_DESCRIBE = 30


class PluginDriver(AcpDriver):
    """Subclasses start their program through `with_plugin`, and name its `readers`."""

    projector: BuiltInsProjector
    readers: ClassVar[frozenset[str]]
    """The built-in tools that can change nothing. Every other tool needs an approval."""
    unloaded: ClassVar[str] = "use Node 22.15 or later, and a release that meshkit is tested with"
    """What to do if the plugin doesn't load."""

    def __init__(self, launch: mk.Launch, projector: BuiltInsProjector) -> None:
        super().__init__(launch, projector)
        self.scratch = launch.scratch or Path()
        self.plugin = (self.scratch / "plugin" / "plugin.mjs").absolute().as_uri()
        self._gated = False
        self._breakage = ""
        self._described: dict[str, mk.Json] = {}
        self._early: dict[str, mk.Json] = {}
        """The gate's questions that came before their calls, by key."""
        self._unseen: set[str] = set()
        """The open calls that only the plugin has told of."""
        self._failed_servers: set[str] = set()
        self._work: list[str] = []

    def with_plugin(
        self, flags: Sequence[str], env: Mapping[str, str], files: Mapping[str, str]
    ) -> mk.Spawn:
        """Return the start of the program, with the `plugin.mjs` of the subclass's package."""
        shared = resources.files(__package__)
        own = resources.files(type(self).__module__.rpartition(".")[0])
        sources = (shared / "channel.mjs", shared / "preload.mjs", own / "plugin.mjs")
        gate = mk.Gate(self.launch.scratch)
        return mk.Spawn(
            [*self.launch.command, *flags, *self.launch.args],
            {**env, "MESHKIT_GATE_SOCKET": str(gate.socket)},
            {**files, **{f"plugin/{file.name}": file.read_text("utf-8") for file in sources}},
            gate=gate,
        )

    def preloading(self) -> dict[str, str]:
        """Return the variables that make a Node program load the plugin."""
        options = self.launch.env.get("NODE_OPTIONS", "")
        return {
            "NODE_OPTIONS": f"{options} --import={self.plugin}".strip(),
            "MESHKIT_OWN_SERVERS": json.dumps(list(self.launch.preapproved)),
        }

    def gate_follows(self, call: Call) -> bool:
        """Return whether the plugin is sure to hold this call after the agent's own question."""
        raise NotImplementedError

    def start(self) -> mk.Steps:
        yield from super().start()
        if not self._gated and self.launch.scratch:  # With no scratch, this plays a recording.
            raise mk.ProviderRejected(
                f"{self.launch.provider} didn't load meshkit's plugin{self._breakage}, so its "
                f"tools would run without asking; {self.unloaded}"
            )

    def background_work(self) -> Sequence[str]:
        return self._work

    def receive(self, frame: mk.Json) -> mk.Steps | None:
        match frame:
            case {"method": mk.Gate.ASKS, "params": {"key": str(key)}} if not self._is_known(key):
                return self._await_call(key, frame)
        steps = super().receive(frame)
        # Only frames that need no other reaction make a call known.
        if steps is None and (known := next(filter(self._is_known, self._early), None)):
            return super().receive(self._early.pop(known))
        return steps

    def on_request(self, method: str, params: mk.Json) -> mk.Steps | None:
        return self._hold(params) if method == mk.Gate.ASKS else super().on_request(method, params)

    def on_notification(self, method: str, params: mk.Json) -> mk.Steps | None:
        match method:
            case mk.Gate.LEFT:
                return self._emit([mk.Withdraw(params["requestId"])])
            case "_meshkit/holding":
                self._gated = True
            case "_meshkit/broken":
                self._breakage = f" ({params.get('cause')})"
            case "_meshkit/call":
                self._described[params["key"]] = params
            case "_meshkit/unheld":
                self._described.pop(params["key"], None)
            case "_meshkit/result":
                return self._emit(self._result(params))
            case "_meshkit/output":
                if call := self.projector._calls.get(params["id"]):
                    call.fields["told"] = params["told"]
            case "_meshkit/failure":
                self._failure = params
            case "_meshkit/waiting":
                return self._emit([_retry_notice(params)])
            case "_meshkit/retry":
                return self._emit(self.projector.retrying())
            case "_meshkit/compacted":
                return self._emit(self.projector.compacted())
            case "_meshkit/mcp":
                return self._name_failed_servers(params["failed"], params.get("skipped", ()))
            case "_meshkit/background":
                self._work = list(map(str, params["work"]))
        return None

    @staticmethod
    def _emit(effects: Sequence[mk.Part | mk.Withdraw]) -> mk.Steps:
        yield from effects

    def _name_failed_servers(self, failed: list[str], skipped: list[str]) -> mk.Steps:
        """Warn once of each. That the user's settings turn off one of their own is no fault."""
        missing = {*failed, *(name for name in skipped if name in self.launch.mcp_servers)}
        for name in sorted(missing - self._failed_servers):
            self._failed_servers.add(name)
            text = f"the MCP server {name!r} failed to start, so its tools are missing"
            yield mk.Notice(text, severity="warning")

    def _is_known(self, key: str) -> bool:
        """Return whether the call is described, and shown too if ACP's updates lag behind."""
        call = self._described.get(key)
        return call is not None and (not call.get("lags") or call["id"] in self.projector._calls)

    def _await_call(self, key: str, question: mk.Json) -> mk.Steps:
        self._early.setdefault(key, question)
        yield mk.Sleep(_SECONDS_TO_DESCRIBE)
        if self._early.pop(key, None):
            self._described.pop(key, None)
            yield from super().receive(question) or ()

    def _hold(self, question: mk.Json) -> mk.Steps:
        if (call := self._described.pop(str(question.get("key")), None)) is None:
            return {"decision": "deny", "reason": "the agent told of no such call"}
        key, name, insists = call["id"], call["name"], call.get("insists", False)
        held = self.projector._calls.get(key)
        doubted = insists or bool(held and held.doubted)
        needs_no_person = not call.get("custom") and self._is_routine(call, doubted=doubted)
        unasked = needs_no_person and not self.launch.gate
        if unasked and call.get("aside") and not call.get("parent"):
            return {"decision": "allow"}  # The agent's own housekeeping, which it doesn't show.
        if held and held.allowed_by and insists:
            return {"decision": "allow"}
        if held and held.allowed_by == "agent":
            held.allowed_by = "gate"  # That yes lets one call through, whatever else has its id.
            return {"decision": "allow"}
        yield from self._show(call)
        if unasked:
            return {"decision": "allow"}
        held = self.projector._calls[key]
        answer = yield from super()._decide(
            key,
            summary=_summary(name, call.get("input"), held.fields),
            tool="tool" if call.get("custom") else self._own_tool(mk.ToolCall(key, name), {}),
            routine=needs_no_person,
        )
        if answer == "allow" and not needs_no_person:
            held.allowed_by = "agent" if insists else "gate"
        reason = answer.reason
        if answer != "allow" and "preview" in held.fields and (edit := edit_of(call["input"])):
            reason = edit.denial(reason or "", self.launch).strip() or None
        return {"decision": answer, "reason": reason}

    def _decide(self, key: str, **details: Any) -> mk.Steps:
        call = self.projector._calls[key]
        if call.allowed_by == "gate":
            return mk.Answer("allow")
        if self._gated and self.gate_follows(call):
            # The gate asks instead: it has the arguments, and can tell the model of a reason.
            call.doubted = True
            return mk.Answer("allow")
        answer = yield from super()._decide(key, **details)
        if answer == "allow":
            call.allowed_by = "agent"
        return answer

    def _is_routine(self, call: mk.Json, *, doubted: bool) -> bool:
        """Return whether a built-in tool's call, as the plugin describes it, needs no person."""
        bookkeeping = self.projector.kinds.get(call["name"]) in ("think", "switch_mode", "question")
        return call["name"] in self.readers and (bookkeeping or not doubted)

    def _writes(self, call: Call) -> bool:
        if call.shown is None or call.fields.get("custom"):
            return True
        if call.shown.kind == "execute":
            return super()._writes(call)
        return call.shown.name not in self.readers

    def _wanted_updates(self) -> mk.Json:
        return {}  # The plugin tells of these things.

    def _note_tokens(self, update: mk.Json) -> None:
        """The tokens come with each reply."""

    def _note_cost(self, whole: float) -> None:
        """The cost comes with each reply's tokens, if at all."""

    def _show(self, call: mk.Json) -> mk.Steps:
        key, aside = call["id"], call.get("aside", False)
        if key not in self.projector._calls and aside:
            self._unseen.add(key)
        fields = {"toolCallId": key, "name": call["name"], "rawInput": call.get("input")}
        fields |= {name: call.get(name) for name in ("custom", "locations")}
        fields["held"] = {"input": call.get("input")}
        if self.projector.kinds.get(call["name"]) == "edit" and (edit := edit_of(call["input"])):
            fields["preview"] = edit.preview(self.launch)
        yield from self.projector._merge(fields, call.get("parent"), new=True, aside=aside)

    def _result(self, ended: mk.Json) -> list[mk.Part]:
        if (key := ended["id"]) not in self._unseen:
            return []
        self._unseen.remove(key)
        status = "failed" if ended.get("failed") else "completed"
        return self.projector.call(
            {"toolCallId": key, "status": status, "rawOutput": ended.get("output")}
        )


def _retry_notice(retry: mk.Json) -> mk.Notice:
    cause = str(retry.get("text") or "no cause was given")
    code, at = _failures.code_of(retry.get("status"), cause), _failures.moment(retry.get("retryAt"))
    return mk.Notice(f"a model request failed, and may be retried: {cause}", code=code, retry_at=at)


def _summary(name: str, arguments: Any, shown: mk.Json) -> str:
    return _wire.summary(name, {"kind": shown.get("kind"), "rawInput": arguments}, arguments)
