"""Where Gemini CLI departs from plain ACP."""

from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp._calls import Call
from meshkit_adapters.acp._plugin_driver import PluginDriver

from .._shell import only_reads
from ._projector import GeminiProjector, usage_of
from ._store import folder

_FILTERED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "OTHER_BLOCKED")


class GeminiDriver(PluginDriver):
    projector: GeminiProjector
    readers = frozenset(
        {
            *("glob", "grep_search", "list_directory", "read_file", "read_many_files"),
            *("google_web_search", "get_internal_docs", "list_mcp_resources", "read_mcp_resource"),
            *("list_background_processes", "read_background_output"),
            *("tracker_get_task", "tracker_list_tasks", "tracker_visualize"),
            # These change only what Gemini keeps of the conversation.
            *("tracker_add_dependency", "tracker_create_task", "tracker_update_task"),
            *("complete_task", "enter_plan_mode", "update_topic", "write_todos"),
            "invoke_agent",  # Its own calls are held.
        }
    )

    def spawn(self) -> mk.Spawn:
        launch, scratch = self.launch, self.scratch
        files, roots = {}, list(launch.roots)
        if launch.instructions:
            files["instructions/GEMINI.md"] = launch.instructions
            roots.append(scratch / "instructions")
        if any("," in str(root) for root in roots):
            raise mk.InvalidOption("gemini splits a root's path at commas; rename the directory")
        flags = ["--acp", "--approval-mode=default"]
        flags += [f"--include-directories={root}" for root in roots]
        flags += [f"--model={launch.model}"] if launch.model else []
        # In a folder that it doesn't trust, Gemini drops these options without a word.
        env = {"GEMINI_CLI_TRUST_WORKSPACE": "true"} if roots or launch.mcp_servers else {}
        return self.with_plugin(flags, env | self.preloading(), files)

    def mcp_tool_name(self, server: str, tool: str) -> str:
        return f"mcp_{server}_{tool}"

    def _workspace(self) -> mk.Json:
        workspace = super()._workspace()
        for server in workspace["mcpServers"]:
            for pair in (*server.get("env", ()), *server.get("headers", ())):
                pair["value"] = pair["value"].replace("$", "\\$")  # Gemini would expand `$NAME`.
        return workspace

    def configure(self, opened: mk.Json) -> mk.Steps:
        yield from ()  # The flags have chosen the model.

    def finish(self, result: mk.Json) -> mk.Steps:
        # The plugin tells of each reply, also in a turn that fails. A recording may lack that.
        if not self._gated and (counts := result.get("usage")):
            names = ("inputTokens", "outputTokens", "cachedReadTokens", "thoughtTokens")
            self.projector.count(*(counts.get(name) or 0 for name in names))
        yield from ()

    def on_notification(self, method: str, params: mk.Json) -> mk.Steps | None:
        if method == "_meshkit/step":
            return self._count(params)
        if method == "_meshkit/subagent":
            usage, model, parent = _usage_in(params), params.get("model"), params.get("parent")
            spent = mk.Notice("a subagent replied", usage=usage, model=model, parent=parent)
            return self._emit([spent])
        if method == "_meshkit/failed":  # Gemini answers such a turn as completed.
            cause = f"gemini failed: {params.get('cause') or 'the model gave no valid reply'}"
            outcome = _cut_short(params.get("kind"))
            self._verdict = (outcome, None) if outcome else ("error", cause)
        return super().on_notification(method, params)

    def gate_follows(self, call: Call) -> bool:
        return True

    def list_commands(self) -> mk.Steps:
        listed = yield from super().list_commands()
        return [*listed, mk.Command("compact", "Replace the context with a summary.")]

    def vendor_model(self, value: str) -> str | None:
        return None if value.startswith("auto") else value

    def _count(self, step: mk.Json) -> mk.Steps:
        self.projector.spend(_usage_in(step))
        self.projector.model = step.get("model") or self.projector.model
        self.projector.replied()
        outcome = _cut_short(step.get("reason"))
        self._verdict = (outcome, None) if outcome else None
        return self._report_spending()

    def _blocks(self, text: str) -> mk.Steps:
        yield from ()  # The plugin takes /compact, which Gemini lacks over ACP.
        return [{"type": "text", "text": text}]

    def _is_routine(self, call: mk.Json, *, doubted: bool) -> bool:
        match call:
            case {"name": "run_shell_command", "input": {"command": str(command)}}:
                return not doubted and only_reads(command)
        return super()._is_routine(call, doubted=doubted)

    def _is_planning(self, shown: mk.ToolCall) -> bool:
        """Gemini leaves plan mode only with a plan that it has written in its own folder."""
        own = (folder(self.launch) / "tmp").resolve()
        # The first path is the model's, which Gemini takes from that folder.
        files = [Path(path).resolve() for path in (shown.paths or ())[1:]]
        in_plans = (file.is_relative_to(own) and file.parent.name == "plans" for file in files)
        return (bool(files) and all(in_plans)) or super()._is_planning(shown)

    def _sign_in_hint(self) -> str:
        return (
            f"{super()._sign_in_hint()}. A key that Gemini saved in the desktop keyring is out of "
            "an agent's reach: set GEMINI_API_KEY, or put it in ~/.env"
        )


def _usage_in(step: mk.Json) -> mk.Usage:
    counts = step.get("usage") or {}
    names = ("promptToken", "candidatesToken", "cachedContentToken", "thoughtsToken")
    return usage_of(*(counts.get(f"{name}Count") or 0 for name in names))


def _cut_short(reason: object) -> mk.Outcome | None:
    """Return the outcome that a reply's finish reason or fault stands for, if it has its own."""
    if str(reason).startswith("MAX_TOKENS"):
        return "length"
    return "content-filter" if str(reason).startswith(_FILTERED) else None
