"""Takes the snapshots around each of a process's turns, and says what is odd about the changes."""

from __future__ import annotations

import functools
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import anyio
import anyio.to_thread

from meshkit._base.errors import ChangesError
from meshkit._base.home import monad_home
from meshkit._runner.calls import TurnState
from meshkit._schema.events import Event
from meshkit._schema.parts import Notice
from meshkit._schema.tools import FileChange
from meshkit._schema.tracking import TrackedTurn, name_paths, printable
from meshkit._system.snapshots import OpenTurn, TrackedFolder, sweep_snapshots

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

T = TypeVar("T")

log = logging.getLogger("meshkit")
_CHANGE_NOTHING = ("read", "search", "think", "question", "switch_mode")


class ChangeTracker:
    """Whatever goes wrong here becomes a notice, and the turn still runs."""

    def __init__(self, launch: Launch) -> None:
        hosted = launch.tracking
        self._home = hosted.home if hosted else monad_home()
        self._author = hosted.author if hosted else None
        self._folder = TrackedFolder(self._home, hosted.folder if hosted else launch.cwd)
        self._hidden = [launch.cwd / p for p in (*launch.hidden, *launch.state, launch.home)]
        self._preapproved = launch.preapproved_names
        self._open: OpenTurn | None = None
        self._ran_tools = False
        self._problem: str | None = None
        self._closed = False
        self._kept: set[str] = set()
        self._busy = threading.Lock()  # A cancelled `begin` leaves its thread running.
        # Its own, so that waiting for a busy store holds up none of the process's other threads.
        self._threads = anyio.CapacityLimiter(2)

    @property
    def is_open(self) -> bool:
        return self._open is not None

    async def begin(self) -> list[Notice]:
        """Call this before the provider gets the prompt. If it is open already, it stays so."""
        try:
            await self._in_thread(self._begin, abandon=True)
        except Exception as exc:
            return self._untracked(exc)
        self._problem = None
        return []

    def note(self, event: Event) -> None:
        """Take note of a tool's call or result."""
        if event.tool and event.tool.kind not in _CHANGE_NOTHING:
            self._ran_tools |= event.tool.name not in self._preapproved

    async def end(self, turn: TurnState | None) -> list[Notice]:
        """Put its changes in a turn that is about to end."""
        if self._open is None:
            return []
        try:
            tracked = await self._in_thread(functools.partial(self._end, turn or TurnState()))
        except Exception as exc:
            return self._untracked(exc)
        return [Notice(text, severity="warning") for text in _warnings(tracked)] if tracked else []

    async def close(self, turn: TurnState | None) -> list[Notice]:
        """End what is open, once the program has ended. Shield it from cancellation."""
        self._closed = True
        return await self.end(turn)

    async def undo(self, turn: TrackedTurn, paths: Sequence[str] | None) -> list[FileChange]:
        """Take back a turn's changes, and return what that did to the files."""
        undo = await self._in_thread(lambda: self._folder.undo(turn.id, paths))
        self._kept.add(undo.id)
        return await self._in_thread(lambda: self._folder.diff([undo]))

    async def changes(self) -> list[FileChange]:
        """Return the sum of the turns and undos so far."""
        turns = await self._in_thread(self._folder.turns)
        own = [turn for turn in turns if turn.id in self._kept]
        return await self._in_thread(lambda: self._folder.diff(own))

    async def _in_thread(self, work: Callable[[], T], *, abandon: bool = False) -> T:
        return await anyio.to_thread.run_sync(
            work, abandon_on_cancel=abandon, limiter=self._threads
        )

    def _begin(self) -> None:
        with self._busy:
            if self._author is None:  # A host does this in its own time.
                sweep_snapshots(self._home)
            self._open = self._open or self._folder.begin(self._author, self._hidden)
        if self._closed:
            self._end(TurnState())

    def _end(self, turn: TurnState) -> TrackedTurn | None:
        with self._busy:
            begun, self._open = self._open, None
        if begun:
            ran_tools, self._ran_tools = self._ran_tools, False
            turn.tracked = self._folder.end(begun, turn.id, ran_tools=ran_tools)
            if self._author is None:
                self._kept.add(turn.tracked.id)
                turn.changes = self._folder.diff([turn.tracked])
        return turn.tracked

    def _untracked(self, exc: Exception) -> list[Notice]:
        """Say why, unless the last turn has said the same."""
        if not isinstance(exc, ChangesError):
            log.error("tracking changes failed", exc_info=exc)
        text = f"Changes to {str(self._folder.path)!r} are not tracked and can't be undone: {exc}"
        said, self._problem = self._problem, text
        return [] if said == text else [Notice(printable(text), severity="warning")]


def _warnings(turn: TrackedTurn) -> Iterator[str]:
    if paths := sorted({path for overwrite in turn.overwrote for path in overwrite.paths}):
        did = "may have overwritten" if turn.overlapped else "overwrote"
        yield f"This turn {did} a colleague's uncommitted change to {name_paths(paths)}"
    if turn.left_out:
        yield f"Too large or unreadable, and so not tracked: {name_paths(turn.left_out)}"
