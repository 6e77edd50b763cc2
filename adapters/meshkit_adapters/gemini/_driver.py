"""Where Gemini CLI departs from plain ACP."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import meshkit as mk
from meshkit_adapters.acp import AcpDriver, AcpProjector


class GeminiProjector(AcpProjector):
    def update(self, update: mk.Json) -> Sequence[mk.Part]:
        meta = update.get("_meta")
        if update["sessionUpdate"] == "agent_thought_chunk":
            if meta and meta.get("retry"):
                return [mk.Notice("Gemini is retrying a reply that broke off", severity="warning")]
            return self.thought(update["content"]["text"])
        parts = super().update(update)
        if meta and meta.get("reset") and parts and isinstance(again := parts[-1], mk.Delta):
            return [*parts[:-1], mk.Message(again.id, again.text, streaming=True)]
        return parts

    def thought(self, text: str) -> list[mk.Part]:
        """Each thought comes whole, under a bold subject that may be empty."""
        return self.text(text.removeprefix("****\n"), "reasoning", object())

    def tool_name(self, call: mk.Json) -> str:
        name, separator, _ = call["toolCallId"].partition("__")
        return str(name) if separator and "name" not in call else super().tool_name(call)

    def tool_input(self, call: mk.Json) -> Any:
        if call.get("kind") == "execute" and call.get("title") and not call.get("rawInput"):
            return {"command": call["title"]}
        return super().tool_input(call)

    def count(self, sent: int, received: int, cached: int, thought: int) -> None:
        """Gemini's output leaves out the tokens spent on thoughts."""
        received += thought
        self.spend(mk.Usage(sent + received, sent, received, cached, reasoning=thought))


class GeminiDriver(AcpDriver):
    projector: GeminiProjector

    def __init__(
        self, launch: mk.Launch, projector: GeminiProjector, policies: dict[str, str]
    ) -> None:
        super().__init__(launch, projector)
        self._policies = policies

    def spawn(self) -> mk.Spawn:
        launch, scratch = self.launch, self.launch.scratch or Path()
        files = {f"policies/{name}": text for name, text in self._policies.items()}
        roots = list(launch.roots)
        if launch.instructions:
            files["instructions/GEMINI.md"] = launch.instructions
            roots.append(scratch / "instructions")
        if any("," in str(root) for root in roots):
            raise mk.InvalidOption("gemini splits a root's path at commas; rename the directory")
        flags = ["--acp", "--approval-mode=default", f"--admin-policy={scratch / 'policies'}"]
        flags += [f"--include-directories={root}" for root in roots]
        flags += [f"--model={launch.model}"] if launch.model else []
        # In a folder that it doesn't trust, Gemini drops these options without a word.
        env = {"GEMINI_CLI_TRUST_WORKSPACE": "true"} if roots or launch.mcp_servers else {}
        return mk.Spawn([*launch.command, *flags, *launch.args], env, files)

    def mcp_tool_name(self, server: str, tool: str) -> str:
        return f"mcp_{server}_{tool}"

    def configure(self, opened: mk.Json) -> mk.Steps:
        yield from ()  # The flags have chosen the model.

    def finish(self, result: mk.Json) -> mk.Steps:
        if counts := result.get("usage"):
            names = ("inputTokens", "outputTokens", "cachedReadTokens", "thoughtTokens")
            self.projector.count(*(counts.get(name) or 0 for name in names))
        yield from ()
