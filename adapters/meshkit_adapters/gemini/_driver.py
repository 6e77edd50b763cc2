"""Where Gemini CLI departs from plain ACP."""

import re
from collections.abc import Sequence
from typing import Any

import meshkit as mk
from meshkit_adapters.acp import AcpProjector
from meshkit_adapters.acp._plugin_driver import PluginDriver
from meshkit_adapters.acp._projector import Call

_MODE_CHANGE = re.compile(r"\[MODE_UPDATE\] (\w+)")
_RETRY = re.compile(r"\[Retry \d+/\d+\] ")
_FILTERED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "OTHER_BLOCKED")


class GeminiProjector(AcpProjector):
    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                if changed := _MODE_CHANGE.fullmatch(text):
                    return [mk.Notice(f"Gemini changed its mode to {changed[1]}")]
            case {"sessionUpdate": "agent_thought_chunk", "_meta": {"retry": True}}:
                return self.retrying()
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                retries = _RETRY.match(text)  # A thought of the model's starts with its subject.
                return [mk.Notice(text, severity="warning")] if retries else self.thought(text)
        return super().update(update)

    def thought(self, text: str) -> list[mk.Part]:
        """Add a thought. Each comes whole, under a bold subject that may be empty."""
        return self.text(text.removeprefix("****\n"), "reasoning", object())

    def tool_name(self, call: mk.Json) -> str:
        name, separator, _ = call["toolCallId"].partition("__")
        return str(name) if separator and "name" not in call else super().tool_name(call)

    def tool_input(self, call: mk.Json) -> Any:
        if call.get("kind") == "execute" and call.get("title") and not call.get("rawInput"):
            return {"command": call["title"]}
        return super().tool_input(call)

    def count(self, sent: int, received: int, cached: int, thought: int) -> None:
        """Spend one reply's tokens. Gemini's output leaves out those spent on thoughts."""
        received += thought
        self.spend(mk.Usage(sent + received, sent, received, cached, reasoning=thought))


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
            counts = params.get("usage") or {}
            names = ("promptToken", "candidatesToken", "cachedContentToken", "thoughtsToken")
            self.projector.count(*(counts.get(f"{name}Count") or 0 for name in names))
            self.projector.replied()
            outcome = _cut_short(params.get("reason"))
            self._verdict = (outcome, None) if outcome else None
        elif method == "_meshkit/failed":  # Gemini answers such a turn as completed.
            cause = f"gemini failed: {params.get('cause') or 'the model gave no valid reply'}"
            outcome = _cut_short(params.get("kind"))
            self._verdict = (outcome, None) if outcome else ("error", cause)
        return super().on_notification(method, params)

    def gate_follows(self, call: Call) -> bool:
        return True

    def _blocks(self, text: str) -> mk.Steps:
        if text.split()[:1] == ["/compress"]:
            raise mk.Unsupported("gemini has no /compress command over ACP")
        return (yield from super()._blocks(text))

    def _sign_in_hint(self) -> str:
        return (
            f"{super()._sign_in_hint()}. A key that Gemini saved in the desktop keyring is out of "
            "an agent's reach: set GEMINI_API_KEY, or put it in ~/.env"
        )


def _cut_short(reason: object) -> mk.Outcome | None:
    """Return the outcome that a reply's finish reason or fault stands for, if it has its own."""
    if str(reason).startswith("MAX_TOKENS"):
        return "length"
    return "content-filter" if str(reason).startswith(_FILTERED) else None
