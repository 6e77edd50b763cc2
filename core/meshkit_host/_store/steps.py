"""Lets a request wait for the rest of a step, of which its client may have seen the beginning.

A task may commit several times between two awaits, as when a provider dies: first its turn's end,
and then its own. A client that has seen the one must not find the runtime still running.
"""

import asyncio
import time

from meshkit_host._base.fibers import end_of_step, in_fiber

_LONGEST_SECONDS = 1.0
"""How long after its commit a step is waited for, in case it is stuck."""


class Steps:
    """The steps of this host's tasks that have committed, and have yet to end."""

    def __init__(self) -> None:
        self._unfinished: dict[asyncio.Future[None], tuple[str, float]] = {}

    def note_commit(self, scope: str) -> None:
        """Call this just before the commit, which others can see before this task goes on."""
        if in_fiber():
            if (end := end_of_step()) not in self._unfinished:
                end.add_done_callback(self._unfinished.pop)
            self._unfinished[end] = (scope, time.monotonic() + _LONGEST_SECONDS)

    async def wait(self, scope: str | None) -> None:
        """Wait for those that last wrote to the scope, or with None for all."""
        now, steps = time.monotonic(), self._unfinished.items()
        if due := {end: at for end, (its, at) in steps if scope in (None, its) and at > now}:
            await asyncio.wait(due, timeout=max(due.values()) - now)
