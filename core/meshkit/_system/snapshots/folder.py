"""A folder whose changes are tracked: its turns begin and end, and are shown and undone."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace

from meshkit._base.errors import ChangesError, UndoRefused
from meshkit._base.ids import new_id, now
from meshkit._schema.tools import FileChange
from meshkit._schema.tracking import Author, Edit, TrackedTurn, name_paths, printable
from meshkit._system.snapshots import running, undoing
from meshkit._system.snapshots.comparing import among, edits_between, summed
from meshkit._system.snapshots.overwrites import find_overwrites
from meshkit._system.snapshots.patches import diff_edits
from meshkit._system.snapshots.repository import Repository
from meshkit._system.snapshots.retention import keep_in_bounds, stores_of
from meshkit._system.snapshots.store import Store, groups_folder, load, save
from meshkit._system.snapshots.taking import Snapshot, is_within, latest_in, take_snapshot


class OpenTurn(NamedTuple):
    """A turn that has begun. If `lock` is closed before its end, the next user ends it."""

    beginning: running.Beginning
    lock: int


class TrackedFolder:
    """A working folder with its snapshots, which any number of processes may share.

    Its methods block, and raise `ChangesError`.
    """

    def __init__(self, home: Path, path: Path) -> None:
        """`home` is where meshkit keeps what it stores."""
        self._store = Store(home.resolve(), path.resolve())
        self.path = self._store.folder
        self._unfinished_undo = self._store.unfinished_undo
        self._problem = self._store.path / "problem"

    @classmethod
    def of_group(cls, home: Path, group: str) -> list[Self]:
        """Return the folders in which a group has had turns."""
        return [cls(home, store.folder) for store in stores_of(home.resolve(), group)]

    @property
    def problem(self) -> str | None:
        """Why its latest turn wasn't tracked, if it wasn't."""
        return load(self._problem, str)

    def begin(self, author: Author | None = None, hidden: Iterable[Path] = ()) -> OpenTurn:
        """Take the snapshot from before a turn. Nothing in the `hidden` folders is tracked."""
        store = self._store
        closed = {path.resolve() for path in (*hidden, store.home)}
        inside = sorted(str(p.relative_to(self.path)) for p in closed if self.path in p.parents)
        with store.locked():
            if author:
                (group := groups_folder(store.home) / author.group).mkdir(
                    parents=True, exist_ok=True
                )
                (group / store.path.name).touch()
            self._recover()
            others = running.open_turns(store)
            at_ns = time.time_ns()  # Early, since the clock that dates files lags by a tick.
            try:
                self._require_trackable()
                before = take_snapshot(store, inside, between_turns=not others)
            except ChangesError as exc:
                save(self._problem, str(exc))
                raise
            self._problem.unlink(missing_ok=True)
            turn = TrackedTurn(id=new_id("chg"), author=author, started_at=now())
            if others:
                running.mark_overlapped(store, turn.id, *others)
            beginning = running.Beginning(turn, before, inside, at_ns, self._merges())
            lock = running.announce(store, beginning)
            # After the announcement, so that of two who begin at once, one sees the other.
            if running.mark_nested(store, {*inside, *before.ignored}):
                running.mark_overlapped(store, turn.id)
            return OpenTurn(beginning, lock)

    def end(
        self, turn: OpenTurn, turn_id: str | None = None, *, ran_tools: bool = True
    ) -> TrackedTurn:
        """Take the snapshot from after a turn, and keep the turn if it changed anything."""
        try:
            with self._store.locked():
                self._finish_undo()
                return self._end(turn.beginning, turn_id, ran_tools=ran_tools)
        finally:
            os.close(turn.lock)

    def turns(self) -> list[TrackedTurn]:
        """Return the turns that changed something, and the undos, oldest first."""
        store = self._store
        cut_off = (running.is_abandoned(store, turn) for turn in running.open_turns(store))
        if self._unfinished_undo.exists() or any(cut_off):
            with store.locked():
                self._recover()
        return store.turns()

    def diff(
        self, turns: Sequence[TrackedTurn], paths: Sequence[str] | None = None
    ) -> list[FileChange]:
        """Return the sum of what these turns changed, perhaps in some files or folders only."""
        edits = summed(turn.edits for turn in turns)
        if not (edits := edits if paths is None else list(among(edits, self._relative(paths)))):
            return []
        with self._store.locked():
            return diff_edits(self._store, edits)

    def undo(
        self, turn_id: str, paths: Sequence[str] | None = None, *, dry_run: bool = False
    ) -> TrackedTurn:
        """Take back a turn's changes, or an undo's, and keep what was done since. Returns the undo.

        Raises `UndoRefused`, with nothing changed, if that would lose anything.
        """
        store = self._store
        with store.locked():
            self._recover()
            turns = store.turns()
            if (target := next((turn for turn in turns if turn.id == turn_id), None)) is None:
                raise UndoRefused("this turn's snapshots are no longer kept")
            self._require_at_rest(target.author)
            edits = self._chosen(target, undone_in(turns)[target.id], paths)
            steps = undoing.plan_undo(store, edits)
            undo = TrackedTurn(
                id=new_id("chg"),
                author=target.author,
                started_at=now(),
                ended_at=now(),
                undoes=target.id,
                edits=steps,
            )
            if not dry_run:
                self._carry_out(undo, {edit.path for edit in edits if edit.private})
            return undo

    def _require_trackable(self) -> None:
        if Path.home().resolve().is_relative_to(self.path) or self.path == self._store.home:
            raise ChangesError("it holds a whole home; work in a project's folder")
        if not self.path.is_dir():
            raise ChangesError("it no longer exists")

    def _merges(self) -> int:
        return Repository(self.path, self._store.home).count_merges()

    def _end(
        self, beginning: running.Beginning, turn_id: str | None, *, ran_tools: bool
    ) -> TrackedTurn:
        store, before = self._store, beginning.before
        # A turn can delete its own folder, and git needs one to look at.
        after = take_snapshot(store, beginning.hidden) if self.path.is_dir() else Snapshot()
        edits = edits_between(store, before, after, beginning.at_ns)
        turn = replace(
            beginning.turn,
            ended_at=now(),
            turn_id=turn_id,
            edits=[edit for edit in edits if not is_within(edit.path, beginning.hidden)],
            overlapped=running.is_overlapped(store, beginning.turn.id),
            pulled=bool(edits) and self._merges() > beginning.merges,
            ran_tools=ran_tools,
            left_out=sorted({path for path, _ in before.left_out.items() ^ after.left_out.items()}),
        )
        if turn.edits:
            turn = replace(turn, overwrote=find_overwrites(store, turn))
            store.add_turn(turn)
        running.withdraw(store, turn.id)
        with suppress(ChangesError, OSError):  # The turn is kept, and the next one tries again.
            keep_in_bounds(store)
        return turn

    def _recover(self) -> None:
        """Finish the books on whatever a process was doing when it died."""
        store = self._store
        self._finish_undo()
        for turn_id in running.open_turns(store):
            if running.is_abandoned(store, turn_id):
                if beginning := running.beginning_of(store, turn_id):
                    with suppress(ChangesError):  # Or one turn would stop all later ones.
                        self._end(beginning, None, ran_tools=True)
                running.withdraw(store, turn_id)

    def _require_at_rest(self, author: Author | None) -> None:
        for turn_id in running.open_turns(self._store) if author else ():
            beginning = running.beginning_of(self._store, turn_id)
            other = beginning.turn.author if beginning else None
            if author and other and (other.group, other.member) == (author.group, author.member):
                raise UndoRefused("this member is in a turn; wait for its end, or interrupt it")

    def _chosen(
        self, turn: TrackedTurn, undone: set[str], paths: Sequence[str] | None
    ) -> list[Edit]:
        edits = [edit for edit in turn.edits if edit.path not in undone]
        if paths is not None:
            named = self._relative(paths)
            if strangers := [path for path in named if not any(among(turn.edits, [path]))]:
                raise UndoRefused(
                    f"this turn didn't change {name_paths(strangers)}", paths=strangers
                )
            edits = list(among(edits, named))
        if not edits:
            raise UndoRefused("that is undone already")
        if paths is None and (turn.overlapped or turn.pulled):
            left = [printable(edit.path) for edit in edits]
            doubt = (
                "overlapped another in its folder, so some of its changes may be that one's"
                if turn.overlapped
                else "pulled or merged commits, whose work an undo would revert too"
            )
            raise UndoRefused(
                f"this turn {doubt}; name the files to undo, of {name_paths(left)}", paths=left
            )
        return edits

    def _relative(self, paths: Sequence[str]) -> list[str]:
        return [path.removeprefix(f"{self.path}/") for path in paths]

    def _carry_out(self, undo: TrackedTurn, private: set[str]) -> None:
        store = self._store
        running.mark_overlapped(store, *running.open_turns(store))
        running.mark_nested(store, latest_in(store).snapshot.ignored)
        save(self._unfinished_undo, undo, durably=True)
        try:
            self.path.mkdir(exist_ok=True)
            undoing.apply(store, undo, private)
        except OSError as exc:
            self._finish_undo()
            raise ChangesError(
                f"the undo stopped at {exc.filename!r}: {exc.strerror}. Nothing is lost; "
                "put that right, and undo again for the remaining files"
            ) from exc
        store.add_turn(undo)
        self._unfinished_undo.unlink()

    def _finish_undo(self) -> None:
        """Keep as much of an interrupted undo as was done, so that it can go on or be undone."""
        if undo := load(self._unfinished_undo, TrackedTurn):
            if done := undoing.applied(self._store, undo):
                self._store.add_turn(replace(undo, edits=done))
            self._unfinished_undo.unlink()


def undone_in(turns: Sequence[TrackedTurn]) -> dict[str, set[str]]:
    """Return, for the id of each of a folder's turns, the paths in which it is undone now."""
    undone: dict[str, set[str]] = {turn.id: set() for turn in turns}
    for turn in reversed(turns):
        if turn.undoes in undone:
            undone[turn.undoes] |= {edit.path for edit in turn.edits} - undone[turn.id]
    return undone
