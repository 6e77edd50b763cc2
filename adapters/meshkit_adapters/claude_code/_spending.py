"""Counts what a running Claude Code spends, and how full its context is."""

from collections.abc import Iterator

from msgspec.structs import replace

import meshkit as mk

from . import _messages as messages
from ._messages import field

_NOTHING = mk.Usage(0, 0, 0)


class Spending:
    """Adds up the model's replies as they come. A result then has the last word on them."""

    def __init__(self) -> None:
        self.model: str | None = None
        """The model of the turn's latest reply."""
        self._settled = _NOTHING
        """What results have reported, and no turn has yet."""
        self._replies: dict[object, mk.Usage] = {}
        self._running = _NOTHING
        self._streaming: mk.Json = {}

    def so_far(self) -> mk.Spending:
        """Report the running turn. Its cost is known only at its end."""
        return mk.Spending(replace(self._settled + self._running, cost_usd=None), self.model)

    def note_stream(self, event: mk.Json) -> Iterator[mk.ContextUse]:
        """Count a reply of the main conversation, whose final numbers come with its end."""
        if event.get("type") == "message_start":
            self._streaming = field(event, "message")
            return
        final = {name: count for name, count in field(event, "usage").items() if count}
        usage = self._count(self._streaming.get("id"), field(self._streaming, "usage") | final)
        yield mk.ContextUse(usage.total)

    def note_reply(self, frame: mk.Json) -> None:
        """Count a whole message, whose output is provisional."""
        self._count(messages.reply_id(frame), field(field(frame, "message"), "usage"))
        if not frame.get("parent_tool_use_id"):
            self.model = messages.model_of(frame) or self.model

    def note_result(self, result: mk.Json) -> Iterator[mk.ContextUse]:
        """Replace the running count by the program's own."""
        self._settled += _usage(result)
        self._replies, self._running = {}, _NOTHING
        size = field(field(result, "modelUsage"), self.model or "").get("contextWindow")
        if isinstance(size, int):
            yield mk.ContextUse(size=size)

    def charge(self, end: mk.TurnEnded) -> mk.TurnEnded:
        """Put on a turn's end all that was spent since the last one."""
        end = replace(end, usage=self._settled if self._settled.total else None, model=self.model)
        self._settled, self.model = _NOTHING, None
        return end

    def _count(self, reply: object, counts: mk.Json) -> mk.Usage:
        usage, known = messages.api_usage(counts), self._replies.get(str(reply), _NOTHING)
        if usage.total > known.total:
            self._replies[str(reply)] = usage
            self._running += usage - known
        return usage


def _usage(result: mk.Json) -> mk.Usage:
    """`usage` leaves out subagents and compaction, and `modelUsage` is a running total."""
    models = field(result, "model_usage_since_last_result")
    total = _NOTHING if models else messages.api_usage(field(result, "usage"))
    for spent in (field(models, name) for name in models):
        tokens = messages.count_tokens(
            spent.get("inputTokens"),
            spent.get("outputTokens"),
            spent.get("cacheReadInputTokens"),
            spent.get("cacheCreationInputTokens"),
            spent.get("thinkingTokens"),
        )
        cost = spent.get("costUSD")
        total += replace(tokens, cost_usd=cost if isinstance(cost, float) else None)
    return total
