"""When a runtime's work trees are checked: at launch, around each turn, and at exit."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import anyio
import anyio.to_thread

from meshkit._base.errors import LaunchError
from meshkit._base.tasks import detach
from meshkit._schema.parts import Notice
from meshkit._system.worktree.private_config import Links, Unlinkable
from meshkit._system.worktree.watch import Watch

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_RELINK_INTERVAL = 0.5


class Guard:
    """The checks of one runtime. Each runs in a thread, and returns the notices to show."""

    def __init__(self) -> None:
        self._watch: Watch | None = None
        self._links: Links | None = None
        self._terminal = False
        self._approved: set[str] = set()
        self._keeper: anyio.CancelScope | None = None
        self._busy = threading.Lock()  # A cancelled call leaves its thread running.
        self._closed = False

    async def open(self, launch: Launch) -> tuple[Launch, list[Notice]]:
        """Record the trees, after any check that a crash left undone. Spawn the launch returned.

        Raises `LaunchError` if the record can't be kept.
        """

        def start() -> tuple[Launch, list[Notice]]:
            with self._busy:
                if self._closed:
                    return launch, []
                self._watch = Watch(launch)
                return self._watch.open()

        try:
            return await anyio.to_thread.run_sync(start)
        except (OSError, sqlite3.Error) as exc:
            raise LaunchError(
                f"can't record the work tree's settings ({exc}); free some space, or "
                "check that path's permissions"
            ) from exc

    async def started(self, pid: int, *, terminal: bool = False) -> list[Notice]:
        """Note the sandbox's process. A program on a terminal is at work from now on."""
        if self._watch and self._watch.watcher.configs:
            self._links = Links(self._watch.watcher, pid)
        notices = await self.begin_turn() if terminal else []
        self._terminal = terminal
        return notices

    async def begin_turn(self) -> list[Notice]:
        """Report what changed since the last turn. Call it before the provider gets the prompt."""
        notices = await self._run(lambda watch: watch.check(then_working=True) + self._link())
        if self._links and self._keeper is None and not self._closed:
            self._keeper = anyio.CancelScope()
            detach(self._keep_links)
        return notices

    async def end_turn(self) -> list[Notice]:
        """Set aside what was planted since the last check."""
        approved, self._approved = self._approved, set()
        return await self._run(
            lambda watch: watch.check(was_working=True, then_working=self._terminal, keep=approved)
        )

    def keep(self, paths: set[str]) -> None:
        """Let this turn's changes to these real paths stay."""
        if self._watch and paths:
            self._approved |= paths

            async def share() -> None:
                # Another runtime in the tree may check it before this turn ends.
                await self._run(lambda watch: watch.approve(paths & self._approved))

            detach(share)

    async def close(self, *, in_turn: bool = False) -> list[Notice]:
        """Check for the last time, once the program has ended. Shield it from cancellation."""
        self._closed = True
        if self._keeper:
            self._keeper.cancel()

        def finish(watch: Watch) -> list[Notice]:
            self._watch = self._links = None
            return watch.close(was_working=in_turn, keep=self._approved)

        return await self._run(finish)

    async def _run(self, step: Callable[[Watch], list[Notice] | None]) -> list[Notice]:
        def guarded() -> list[Notice]:
            with self._busy:
                return (step(self._watch) if self._watch else None) or []

        if self._watch is None and not self._busy.locked():
            return []
        try:
            return await anyio.to_thread.run_sync(guarded)
        except Exception as exc:  # Whatever the tree holds, the turn and the runtime must end.
            text = f"The work tree could not be checked for planted settings ({exc})"
            return [Notice(text, severity="error")]

    def _link(self) -> list[Notice]:
        try:
            if self._links:
                self._links.mount()
        except Unlinkable as exc:
            self._links = None
            text = (
                f"git's config stays read-only, since its private copy can't be mounted ({exc}). "
                "So `git push -u`, `git remote add` and the like can't save what they set"
            )
            return [Notice(text, severity="warning")]
        return []

    async def _keep_links(self) -> None:
        """The kernel drops a mount when the user's own git replaces the file under it."""
        assert self._keeper is not None
        with self._keeper:
            while links := self._links:
                if links.missing():
                    await self._run(lambda watch: watch.tell(self._link()))
                await anyio.sleep(_RELINK_INTERVAL)
