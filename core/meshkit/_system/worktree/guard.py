"""When a runtime's work trees are checked: at launch, around each turn, and at exit."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import anyio.to_thread

from meshkit._base.errors import LaunchError
from meshkit._base.tasks import detach
from meshkit._schema.parts import Notice
from meshkit._system.worktree.late_mounts import LateMounts, Unmountable
from meshkit._system.worktree.lookout import lookout
from meshkit._system.worktree.private_config import links_of
from meshkit._system.worktree.watch import Watch

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_NO_PRIVATE_CONFIG = (
    "git's config stays read-only, since its private copy can't be mounted ({}). "
    "So `git push -u`, `git remote add` and the like can't save what they set"
)
_NOT_SEALED = (
    "The agent can replace those of the provider's settings that are links, or that you have "
    "replaced, since they can't be mounted ({}). That takes Linux 5.12"
)


class Guard:
    """The checks of one runtime. Each runs in a thread, and returns the notices to show."""

    def __init__(self) -> None:
        self._watch: Watch | None = None
        self._mounts: dict[LateMounts, str] = {}  # Each with what to say if it fails.
        self._terminal = False
        self._approved: set[str] = set()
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
        if watch := self._watch:
            sealed = {path: path for path in watch.sealed}
            wanted = {_NO_PRIVATE_CONFIG: links_of(watch.watcher), _NOT_SEALED: sealed}
            self._mounts = {LateMounts(paths, pid): text for text, paths in wanted.items() if paths}
        notices = await self.begin_turn() if terminal else []
        self._terminal = terminal
        return notices

    async def begin_turn(self) -> list[Notice]:
        """Report what changed since the last turn. Call it before the provider gets the prompt."""

        def begin(watch: Watch) -> list[Notice]:
            notices = watch.check(then_working=True) + self._mount()
            if paths := [path for mounts in self._mounts for path in mounts.paths]:
                lookout.follow(paths, self._mount_again)
            return notices

        return await self._run(begin)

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

        def finish(watch: Watch) -> list[Notice]:
            lookout.unfollow(self._mount_again)
            self._watch, self._mounts = None, {}
            return watch.close(was_working=in_turn, keep=self._approved)

        return await self._run(finish)

    async def _run(self, step: Callable[[Watch], list[Notice] | None]) -> list[Notice]:
        if self._watch is None and not self._busy.locked():
            return []
        try:
            return await anyio.to_thread.run_sync(self._step, step)
        except Exception as exc:  # Whatever the tree holds, the turn and the runtime must end.
            text = f"The work tree could not be checked for planted settings ({exc})"
            return [Notice(text, severity="error")]

    def _step(self, step: Callable[[Watch], list[Notice] | None]) -> list[Notice]:
        with self._busy:
            return (step(self._watch) if self._watch else None) or []

    def _mount(self) -> list[Notice]:
        notices = []
        for mounts in list(self._mounts):
            try:
                mounts.mount()
            except Unmountable as exc:
                notices.append(Notice(self._mounts.pop(mounts).format(exc), severity="warning"))
        return notices

    def _mount_again(self) -> None:
        if any(mounts.missing() for mounts in list(self._mounts)):
            self._step(lambda watch: watch.tell(self._mount()))
