"""Fits the work tree's checks and snapshots into a process's life, so that they fall in a turn."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import anyio

from meshkit._base.tasks import Signal
from meshkit._runner.calls import TurnState
from meshkit._runner.machine import Machine
from meshkit._runner.outputs import TurnOpened
from meshkit._schema.approvals import Approval
from meshkit._schema.events import Event
from meshkit._schema.parts import Notice

if TYPE_CHECKING:
    from meshkit._runner.change_tracker import ChangeTracker
    from meshkit._schema.launch import Launch

_BACKGROUND_INTERVAL = 0.25


class TreeChecks:
    """For a launch that is confined, or that tracks changes.

    The machine holds each turn's end until `serve` has checked. `release` ends the held turn,
    with the notices that it is given.
    """

    def __init__(self, machine: Machine, release: Callable[[list[Notice]], None]) -> None:
        from meshkit._system.worktree import Guard

        self._guard = Guard()  # It checks nothing until it is opened.
        self.tracker: ChangeTracker | None = None
        if machine.launch.track_changes:
            from meshkit._runner import change_tracker

            self.tracker = change_tracker.ChangeTracker(machine.launch)
        self._prepared_at = 0.0
        self._machine = machine
        self._release = release
        self._begun: TurnState | None = None
        self._tracked: TurnState | None = None
        self._tracking = anyio.Lock(fast_acquire=True)
        self._due = Signal()
        machine.on_hold = self._due.notify

    @property
    def prepared_at(self) -> float:
        """The latest time at which a snapshot held a prompt back."""
        return anyio.current_time() if self._machine.preparing else self._prepared_at

    async def open(self, launch: Launch) -> Launch:
        """Record the trees, and return the launch to spawn."""
        if launch.confined:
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
        if self.tracker:
            await self._track()

    def approved(self, approval: Approval) -> None:
        """Keep what a call edits that a person allowed, as far as they were shown its paths."""
        if approval.kind in ("edit", "delete", "move"):
            cwd = str(self._machine.launch.cwd)
            self._guard.keep({p for p in approval.paths if _shows(approval.summary, p, cwd)})

    def note(self, action: object) -> None:
        """Take note of a step of the process, if it bears on the snapshots."""
        if self.tracker and isinstance(action, Event):
            self.tracker.note(action)
        elif self.tracker and isinstance(action, TurnOpened):
            self._due.notify()  # The provider may have begun it with no prompt.

    async def serve(self) -> None:
        """Check at each held end, and track the work that no prompt began. Run this as a task."""
        machine = self._machine
        while True:
            if machine.held_end:
                await self._end_turn()
            elif machine.turn and self._untracked_turn:
                await self._track()
            elif self.tracker and self.tracker.is_open and machine.idle:
                async with self._tracking:
                    machine.tell_turn(await self.tracker.end(None))
            else:
                in_background = self.tracker and self.tracker.is_open and not machine.turn
                with anyio.move_on_after(_BACKGROUND_INTERVAL if in_background else None):
                    await self._due.wait()

    async def close(self) -> None:
        """Check for the last time, once the program has ended, and hold no more ends."""
        machine, notices = self._machine, []
        try:
            notices = await self._guard.close(in_turn=machine.turn is not None)
            notices += await self.tracker.close(machine.current) if self.tracker else []
        finally:
            machine.on_hold = None
            self._release(notices)

    async def _end_turn(self) -> None:
        # The guard goes first, so that what it sets aside isn't among the changes.
        notices = await self._guard.end_turn()
        if self.tracker:
            with anyio.CancelScope(shield=True):
                async with self._tracking:
                    notices += await self.tracker.end(self._machine.turn)
                    if self._machine.works_in_background():
                        notices += await self.tracker.begin()
        self._release(notices)

    @property
    def _untracked_turn(self) -> bool:
        turn = self._machine.current
        return bool(self.tracker and turn and turn is not self._tracked)

    async def _track(self) -> None:
        """Return once the current turn has its first snapshot, unless it is over already."""
        machine = self._machine
        async with self._tracking:
            if self.tracker and self._untracked_turn and not machine.held_end:
                self._tracked, machine.preparing = machine.current, True
                try:
                    machine.tell_turn(await self.tracker.begin())
                finally:
                    machine.preparing, self._prepared_at = False, anyio.current_time()
                    self._due.notify()


def _shows(summary: str, path: str, cwd: str) -> bool:
    """Whether the summary names this real path, and not just a link that leads to it."""
    spellings = f"{re.escape(path)}|(\\./)?{re.escape(os.path.relpath(path, cwd))}"
    return re.search(rf"""(?<![^\s"'`(])({spellings})(?![^\s"'`),:?])""", summary) is not None
