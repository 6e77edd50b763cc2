"""Fits the checks of the work tree into a process's life, so that their notices fall in a turn."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from meshkit._journal.epoch import Signal
from meshkit._runner.calls import TurnState
from meshkit._runner.machine import Machine
from meshkit._schema.approvals import Approval
from meshkit._schema.parts import Notice

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


class TreeChecks:
    """For a confined launch. The machine holds each turn's end until `serve` has checked.

    `release` ends the held turn, with the notices that it is given.
    """

    def __init__(self, machine: Machine, release: Callable[[list[Notice]], None]) -> None:
        from meshkit._system.worktree import Guard

        self._guard = Guard()
        self._machine = machine
        self._release = release
        self._begun: TurnState | None = None
        self._held = Signal()
        machine.on_hold = self._held.notify

    async def open(self, launch: Launch) -> Launch:
        """Record the trees, and return the launch to spawn."""
        launch, notices = await self._guard.open(launch)
        self._machine.tell_turn(notices)
        return launch

    async def started(self, pid: int, *, terminal: bool) -> None:
        self._machine.tell_turn(await self._guard.started(pid, terminal=terminal))

    async def before_write(self) -> None:
        """Before a prompt reaches the provider, accept what changed while no turn was open."""
        turn = self._machine.current
        if turn and turn.prompted and turn is not self._begun and not self._machine.held_end:
            self._begun = turn
            self._machine.tell_turn(await self._guard.begin_turn())

    def approved(self, approval: Approval) -> None:
        """Keep what a call edits that a person allowed, as far as they were shown its paths."""
        if approval.kind in ("edit", "delete", "move"):
            cwd = str(self._machine.launch.cwd)
            self._guard.keep({p for p in approval.paths if _shows(approval.summary, p, cwd)})

    async def serve(self) -> None:
        """Check at each held end. Run this as a task."""
        while True:
            while not self._machine.held_end:
                await self._held.wait()
            self._release(await self._guard.end_turn())

    async def close(self) -> None:
        """Check for the last time, once the program has ended, and hold no more ends."""
        machine, notices = self._machine, []
        try:
            notices = await self._guard.close(in_turn=machine.turn is not None)
        finally:
            machine.on_hold = None
            self._release(notices)


def _shows(summary: str, path: str, cwd: str) -> bool:
    """Whether the summary names this real path, and not just a link that leads to it."""
    spellings = f"{re.escape(path)}|(\\./)?{re.escape(os.path.relpath(path, cwd))}"
    return re.search(rf"""(?<![^\s"'`(])({spellings})(?![^\s"'`),:?])""", summary) is not None
