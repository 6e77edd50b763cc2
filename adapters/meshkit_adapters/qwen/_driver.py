"""Where Qwen Code departs from plain ACP."""

import json
from collections.abc import Sequence

import meshkit as mk
from meshkit_adapters.acp import AcpProjector
from meshkit_adapters.acp._plugin_driver import PluginDriver
from meshkit_adapters.acp._projector import Call
from meshkit_adapters.acp._wire import slash_command

_WORK_REPORTS = {
    "v": 1,
    "intervalMs": 60_000,
    "categories": ["agent", "notification", "shell", "workflow"],
}
_WORK_KINDS = {"agent": "subagent", "shell": "command"}


class QwenProjector(AcpProjector):
    def __init__(self, conversation: str = "") -> None:
        super().__init__(conversation)
        self._subagents: dict[str, AcpProjector] = {}

    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        if update["sessionUpdate"] == "plan" and not self.parent_of(update):
            return [*self._finish_todo_write(), *super().update(update)]
        if not (meta := update.get("_meta")):
            return super().update(update)
        if (parent := self.parent_of(update)) and "toolCallId" not in update:
            return self._from_subagent(parent, update)
        if counts := meta.get("usage"):
            self.spend(counts)
            self.replied()
        if meta.get("source") == "background_task_completed":
            return ()  # It is said again when the model is told.
        if meta.get("source") == "background_notification":
            return self.notice(update["content"]["text"])
        if progress := meta.get("contextCompression"):
            done = progress.get("phase") == "done"
            return self.compacted() if done else [mk.Notice(update["content"]["text"])]
        return super().update(update)

    def close(self) -> list[mk.Part]:
        texts = [part for subagent in self._subagents.values() for part in subagent.close()]
        return texts + super().close()

    def tool_name(self, call: mk.Json) -> str:
        return (call.get("_meta") or {}).get("toolName") or super().tool_name(call)

    def parent_of(self, update: mk.Json) -> str | None:
        return (update.get("_meta") or {}).get("parentToolCallId")

    def _finish_todo_write(self) -> list[mk.Part]:
        """End the call that wrote the to-do list, for which Qwen Code sends only the list."""
        keys = [key for key, call in self._calls.items() if call.fields.get("name") == "todo_write"]
        return [p for key in keys for p in self.call({"toolCallId": key, "status": "completed"})]

    def _from_subagent(self, parent: str, update: mk.Json) -> list[mk.Part]:
        if (subagent := self._subagents.get(parent)) is None:
            subagent = self._subagents[parent] = AcpProjector()
            subagent.turn = parent
        parts = list(subagent.update(update))
        if counts := update["_meta"].get("usage"):
            subagent.spend(counts)
            spent, subagent.usage = subagent.usage, None
            parts += [*subagent.close(), mk.Notice("a subagent replied", usage=spent)]
        for part in parts:
            if isinstance(part, mk.Delta | mk.Notice | mk.Unknown):
                part.parent = parent
        return parts


class QwenDriver(PluginDriver):
    readers = frozenset(
        {
            *("glob", "grep_search", "list_directory", "read_file", "read_mcp_resource", "lsp"),
            *("web_fetch", "web_search", "zoom_image", "display_image", "tool_search"),
            *("cron_list", "get_goal", "list_agents", "task_list"),
            # These change only what Qwen Code keeps of the conversation.
            *("ask_user_question", "enter_plan_mode", "exit_plan_mode", "report_findings"),
            *("skill", "structured_output", "todo_write", "update_goal"),
        }
    )

    def __init__(self, launch: mk.Launch, system: mk.Json) -> None:
        super().__init__(launch, QwenProjector())
        self._system = system
        self._unprompted = self._compressing = False
        self._report: object = None

    def spawn(self) -> mk.Spawn:
        launch, scratch = self.launch, self.scratch
        context = self._system.get("context") or {}
        files, roots = {}, list(map(str, launch.roots))
        if launch.instructions:
            files["instructions/QWEN.md"] = launch.instructions
            roots.append(str(scratch / "instructions"))
            context = context | {"loadFromIncludeDirectories": True}
        settings = self._system | {
            "context": context
            | {"includeDirectories": [*context.get("includeDirectories", ()), *roots]},
        }
        files["settings.json"] = json.dumps(settings)
        env = {"QWEN_CODE_SYSTEM_SETTINGS_PATH": str(scratch / "settings.json")}
        if launch.mcp_servers:
            env["QWEN_CODE_LEGACY_MCP_BLOCKING"] = "1"  # Or the first prompt outruns them.
        flags = ["--acp", "--approval-mode=default"]
        flags += [f"--model={launch.model}"] if launch.model else []
        return self.with_plugin(flags, env | self.preloading(), files)

    def configure(self, opened: mk.Json) -> mk.Steps:
        # The flag has chosen the model. Choosing it in the session would save it as the default.
        if (opened.get("modes") or {}).get("currentModeId") != "default":
            yield self.ask("session/set_mode", modeId="default")

    def gate_follows(self, call: Call) -> bool:
        # A subagent, of the conversation's or of a workflow's, may be another program.
        return not (call.aside or "workflowApproval" in call.fields.get("_meta", ()))

    def on_request(self, method: str, params: mk.Json) -> mk.Steps | None:
        if method == "_qwencode/start_turn":
            return self._start_unprompted(params)
        return super().on_request(method, params)

    def on_notification(self, method: str, params: mk.Json) -> mk.Steps | None:
        match method:
            case "_qwencode/start_turn":
                return self._start_unprompted(params)
            case "_qwencode/end_turn" if self._unprompted:
                self._unprompted = False
                return self._stopped(str(params.get("reason")))
            case "qwen/notify/channel/active-work":
                return self._note_work(params["sessions"])
            case "_meshkit/restated":
                earlier = self.projector.take_back("assistant-message")
                return self._emit([*earlier, *self.projector.text(params["text"])])
        return super().on_notification(method, params)

    def _handshake_extras(self) -> mk.Json:
        return {"_meta": {"qwen.daemon.activeWorkHeartbeat": _WORK_REPORTS}}

    def _blocks(self, text: str) -> mk.Steps:
        if slash_command(text) == "compact":
            text = text.replace("/compact", "/compress", 1)
        self._compressing = slash_command(text) == "compress"
        return (yield from super()._blocks(text))

    def finish(self, result: mk.Json) -> mk.Steps:
        if self._compressing and not self.projector._names["compaction"]:
            self._verdict = "error", "qwen found nothing to compact"
        return super().finish(result)

    def _start_unprompted(self, params: mk.Json) -> mk.Steps:
        """Open the turn in which Qwen Code takes up a background task's result, or a goal."""
        if self._in_turn:
            return {"accepted": False}
        self._unprompted = True
        yield from self._begin(lambda: self.projector.begin_unprompted(params.get("taskId", "")))
        return {"accepted": True}

    def _note_work(self, sessions: list[mk.Json]) -> mk.Steps:
        """Follow a report of background work, which has only ids, and ask what that work is."""
        self._report = sessions
        if not any(s["holds"] or s.get("hasRunningBackgroundTasks") for s in sessions):
            self._work = []
            return
        self._work = self._work or ["a background task"]
        listed = yield self.ask("qwen/status/session/tasks")
        if self._report is sessions:
            self._work = [
                f"the {_WORK_KINDS.get(task['kind'], task['kind'])} `{task['label']}`"
                for task in listed["tasks"]
                if task["status"] == "running"
            ] or ["the report of a background task"]
