"""Where Qwen Code departs from plain ACP."""

import json
import re

import meshkit as mk
from meshkit_adapters.acp._calls import Call
from meshkit_adapters.acp._plugin_driver import PluginDriver
from meshkit_adapters.acp._wire import slash_command

from ._projector import QwenProjector

_WORK_REPORTS = {
    "v": 1,
    "intervalMs": 60_000,
    "categories": ["agent", "notification", "shell", "workflow"],
}
_WORK_KINDS = {"agent": "subagent", "shell": "command"}


class QwenDriver(PluginDriver):
    readers = frozenset(
        {
            *("glob", "grep_search", "list_directory", "read_file", "read_mcp_resource", "lsp"),
            *("web_fetch", "web_search", "zoom_image", "display_image", "tool_search"),
            *("cron_list", "get_goal", "list_agents", "task_list"),
            # These change only what Qwen Code keeps of the conversation.
            *("ask_user_question", "enter_plan_mode", "report_findings"),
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
        # Plan mode refuses each tool that Qwen Code would ask about. The gate still sees these.
        flags += [f"--allowed-tools={name}" for name in sorted(launch.preapproved_names)]
        return self.with_plugin(flags, env | self.preloading(), files)

    def configure(self, opened: mk.Json) -> mk.Steps:
        # The flag has chosen the model.
        if (opened.get("modes") or {}).get("currentModeId") != "default":
            yield self.ask("session/set_mode", modeId="default")
        self._usual_mode = "default"

    def model_id(self, value: str) -> str:
        return re.sub(r"\([\w-]+\)$", "", value)  # That names its sign-in.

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

    def _permit(self, params: mk.Json) -> mk.Steps:
        call = params["toolCall"]
        if not (asked := (call.get("_meta") or {}).get("qwenQuestions")) or self._interrupted:
            return (yield from super()._permit(params))
        yield from self.projector.call(call, new=True)
        answers = yield mk.AskQuestions([_question(each) for each in asked])
        submit = next(o["optionId"] for o in params["options"] if o["kind"] == "allow_once")
        return {
            "outcome": {"outcome": "selected", "optionId": submit},
            "answers": {str(n): ", ".join(chosen) for n, chosen in enumerate(answers) if chosen},
        }

    def _is_planning(self, shown: mk.ToolCall) -> bool:
        """A subagent's calls are held in turn, but its `isolation` would make a work tree."""
        delegates = shown.kind == "subagent" and not (shown.input or {}).get("isolation")
        return delegates or super()._is_planning(shown)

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


def _question(asked: mk.Json) -> mk.AgentQuestion:
    options = (mk.QuestionOption(o["label"], o.get("description", "")) for o in asked["options"])
    return mk.AgentQuestion(
        asked["question"],
        asked.get("header", ""),
        tuple(options),
        multiple=bool(asked.get("multiSelect")),
        free_text=True,
    )
