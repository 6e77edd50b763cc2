"""Turns an agent's token counts into what each turn spent, whichever way they come."""

import math
from typing import Literal

import meshkit as mk

from . import _wire

Scope = Literal["turn", "session"]
_NONE = mk.Usage(0, 0, 0)
_COUNTS = ("total", "input", "output", "cache_read", "cache_write", "reasoning")


class Meter:
    """Reads one conversation's counts. Of an agent that has several ways, it keeps to the first.

    `token_usage` has what is new, and `cumulativeUsage` the session's total. The answer to a prompt
    has either the turn's or the session's, and doesn't say which. Unless `scope` does, the reading
    that keeps a request nearer the size of the last turn's is taken, since each request repeats
    the conversation. A count that falls proves that it is no total.
    """

    def __init__(self, scope: Scope | None, *, resumed: bool) -> None:
        self.context: int | None = None
        """The tokens in the model's context, as the agent last said."""
        self._scope, self._resumed = scope, resumed
        self._way: str | None = None
        self._last: mk.Usage | None = None
        self._request_size = 0.0
        self._seemed_a_total = False

    def updated(self, update: mk.Json, *, in_turn: bool) -> mk.Usage | None:
        """Return what a session update adds to the running turn."""
        match update:
            case {"sessionUpdate": "token_usage", "usage": dict(counts)} if in_turn:
                return _wire.usage(counts) if self._keeps_to("steps") else None
            case {"cumulativeUsage": dict(counts)} if self._keeps_to("totals"):
                before, self._last = self._last, (now := _wire.usage(counts))
                return (_since(before or _NONE, now) or now) if in_turn else None
        return None

    def answered(self, counts: mk.Json, requests: int) -> mk.Usage | None:
        """Return what a turn spent, given its answer's counts and about how many requests it made.

        None means that the turn's share is counted already, or can't be told.
        """
        if not self._keeps_to("answers"):
            return None
        before, self._last = self._last, (now := _wire.usage(counts))
        if before is None and self._has_earlier_runs(now, requests):
            self._scope = "session"
            return None
        spent = self._share(before, now, requests) if before else now
        self._request_size = spent.total / requests or self._request_size
        return spent

    def _keeps_to(self, way: str) -> bool:
        self._way = self._way or way
        return self._way == way

    def _has_earlier_runs(self, now: mk.Usage, requests: int) -> bool:
        most = 2 * requests * (self.context or math.inf)
        return self._resumed and self._scope is None and now.total > most

    def _share(self, before: mk.Usage, now: mk.Usage, requests: int) -> mk.Usage:
        if (added := _since(before, now)) is None:
            self._scope = self._scope or "turn"
            return now
        if self._scope:
            return added if self._scope == "session" else now
        if added.total:
            # Above this, the geometric mean, the usual size is nearer to `now` than to `added`.
            middle = math.sqrt(added.total * now.total) / requests
            self._seemed_a_total = added.output > 0 and self._request_size <= middle
        return added if self._seemed_a_total else now


def _since(before: mk.Usage, now: mk.Usage) -> mk.Usage | None:
    """Return the difference, or None if a count has fallen."""
    added: mk.Json = {
        name: (getattr(now, name) or 0) - (getattr(before, name) or 0) for name in _COUNTS
    }
    return mk.Usage(**added) if min(added.values()) >= 0 else None
