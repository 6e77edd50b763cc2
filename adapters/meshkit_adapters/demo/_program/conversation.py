"""What a conversation's turns and subagents share: its settings, its file and its context."""

from collections.abc import Sequence
from dataclasses import dataclass

from .store import Store
from .tools import McpServer
from .wire import NO_SUCH_EFFORT, PRICED_MODEL, Json, Refusal, Wire

OFFER: Json = {
    "models": {"demo": "Demo", PRICED_MODEL: "Demo, at a cent a reply"},
    "efforts": ["low", "medium", "high"],
    "commands": {"compact": "Empty the context"},
}
_INPUT, _OUTPUT, _PRICE = 100, 10, 0.01
_CONTEXT_SIZE = 200_000


@dataclass
class Conversation:
    wire: Wire
    store: Store
    model: str
    instructions: str
    output_schema: Json | None
    servers: list[McpServer]
    pace: float
    gate: bool
    effort: str = "medium"
    mode: str = "default"
    trusted: Sequence[str] = ()
    """The MCP tools that run in plan mode too."""
    context: int = 0

    def publish(self, method: str, **params: object) -> None:
        """Store a frame, then send it."""
        with self.wire.lock:
            self.wire.send(self.store.add(method, params))

    def configure(
        self, model: str | None, effort: str | None, mode: str | None, trusted: Sequence[str]
    ) -> None:
        """Change the settings that aren't None."""
        if effort and effort not in OFFER["efforts"]:
            choice = ", ".join(OFFER["efforts"])
            cause = f"demo has no reasoning effort {effort!r}; choose from {choice}"
            raise Refusal(NO_SUCH_EFFORT, cause)
        self.model, self.effort = model or self.model, effort or self.effort
        self.mode, self.trusted = mode or self.mode, trusted

    def account(self, replies: int, *, own_context: bool) -> Json:
        """Count the latest of so many replies, and report what they have spent together."""
        tokens: Json = {"input": _INPUT * replies, "output": _OUTPUT * replies}
        if self.model == PRICED_MODEL:
            tokens["cost"] = _PRICE * replies
        if not own_context:
            self.context += _INPUT + _OUTPUT
        context = {"used": self.context, "size": _CONTEXT_SIZE}
        return {"tokens": tokens, "model": self.model, "context": context}
