"""Reading what a session's members changed. It is in the snapshots, not in the records."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from anyio.to_thread import run_sync

from meshkit import MeshkitError
from meshkit.hosting import TrackedFolder, TrackedTurn, diff_trees, undone_in
from meshkit.wire import MAX_LISTED_PATHS, Diff, MemberDiff, TurnChanges, valid_text
from meshkit_host._base.errors import RecordNotFound
from meshkit_host._checkouts.merging import compared
from meshkit_host._checkouts.repository import require_repository
from meshkit_host._checkouts.work import capture
from meshkit_host._rules.teams.bindings import BOUND, get_bound
from meshkit_host._rules.teams.checkouts import CheckoutPlan, checkout_of
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Database
from meshkit_host._store.tables.members import bindings, members


@dataclass(frozen=True)
class KeptTurn:
    """A member's turn that changed files, or an undo of one."""

    folder: TrackedFolder
    member_id: str
    turn: TrackedTurn
    undone: bool

    def summary(self) -> TurnChanges:
        turn = self.turn
        overwritten = {path for overwrite in turn.overwrote for path in overwrite.paths}
        shown = zip(turn.edits, turn.paths, strict=True)
        return TurnChanges(
            id=turn.id,
            project_member_id=self.member_id,
            folder=valid_text(str(self.folder.path)),
            started_at=turn.started_at,
            ended_at=turn.ended_at,
            mesh_session_id=turn.author.runtime if turn.author else None,
            turn_id=turn.turn_id,
            undoes=turn.undoes,
            file_count=len(turn.edits),
            paths=turn.paths[:MAX_LISTED_PATHS],
            overlapped=turn.overlapped,
            undone=self.undone,
            overwrote=[text for edit, text in shown if edit.path in overwritten][:MAX_LISTED_PATHS],
        )


async def kept_turns(
    database: Database, home: Path, session_id: str, member_id: str | None = None
) -> list[KeptTurn]:
    """List a member's turns, or those of all in the session, oldest first."""
    return await run_sync(
        _kept, home, session_id, _checkouts(database, home, session_id, member_id)
    )


def find_turn(turns: Sequence[KeptTurn], name: str) -> KeptTurn:
    """Return the latest turn with this id, which may be its own or the one in its events."""
    for kept in reversed(turns):
        if name in (kept.turn.id, kept.turn.turn_id):
            return kept
    raise RecordNotFound(
        "no changes are kept for that turn: it made none, or is too old, or is another member's"
    )


async def read_diff(
    database: Database,
    home: Path,
    session_id: str,
    member_id: str | None = None,
    turn: str | None = None,
    paths: Sequence[str] | None = None,
) -> Diff:
    """Return what one turn changed, or else all of each member's work.

    That is the sum of its turns or, in an own checkout, what the session's branch lacks.
    """
    plans = _checkouts(database, home, session_id, member_id)

    def read() -> Diff:
        turns = _kept(home, session_id, plans)
        turns = [find_turn(turns, turn)] if turn else turns
        problems = [
            f"Changes to {str(folder.path)!r} are not tracked: {problem}"
            for folder in TrackedFolder.of_group(home, session_id)
            if (problem := folder.problem)
        ]
        found: list[MemberDiff] = []
        for one, plan in plans.items():
            own = [kept for kept in turns if kept.member_id == one]
            if not turn and plan.clone.exists():
                try:
                    found += _unmerged(home, one, plan, paths)
                    own = [kept for kept in own if kept.folder.path != plan.clone]
                except MeshkitError as exc:
                    problems.append(f"{plan.name}'s turns are shown in place of its branch: {exc}")
            found += _sums(own, plan.name, paths)
        return Diff(members=found, problems=list(map(valid_text, problems)))

    return await run_sync(read)


def _checkouts(
    database: Database, home: Path, session_id: str, member_id: str | None
) -> dict[str, CheckoutPlan]:
    """Return where the members in question work, by their ids. Those who have left count."""
    with database.read() as tx:
        get_session(tx, session_id)
        everyone = BOUND.where(bindings.c.session_id == session_id).order_by(members.c.seq)
        bound = [get_bound(tx, session_id, member_id)] if member_id else tx.rows(everyone)
        return {member.id: checkout_of(tx, home, member) for member in bound}


def _kept(home: Path, session_id: str, members: Container[str]) -> list[KeptTurn]:
    found = []
    for folder in TrackedFolder.of_group(home, session_id):
        undone = undone_in(turns := folder.turns())
        found += [
            KeptTurn(folder, author.member, turn, len(undone[turn.id]) == len(turn.edits))
            for turn in turns
            if (author := turn.author) and author.group == session_id and author.member in members
        ]
    return sorted(found, key=lambda kept: kept.turn.ended_at)


def _unmerged(
    home: Path, member_id: str, plan: CheckoutPlan, paths: Sequence[str] | None
) -> list[MemberDiff]:
    work = capture(require_repository(plan.clone, home), plan.author)
    with compared(require_repository(plan.source, home), work) as trial:
        changes = diff_trees(trial.git, trial.base, trial.work, paths or ())
    diff = MemberDiff(
        project_member_id=member_id, name=plan.name, folder=str(plan.clone), changes=changes
    )
    return [diff] if changes else []


def _sums(turns: Sequence[KeptTurn], name: str, paths: Sequence[str] | None) -> list[MemberDiff]:
    """Add up one member's turns, in each folder that it has worked in."""
    by_folder: dict[TrackedFolder, list[TrackedTurn]] = {}
    for kept in turns:
        by_folder.setdefault(kept.folder, []).append(kept.turn)
    return [
        MemberDiff(
            project_member_id=turns[0].member_id,
            name=name,
            folder=valid_text(str(folder.path)),
            overlapped=any(turn.overlapped for turn in own),
            changes=changes,
        )
        for folder, own in by_folder.items()
        if (changes := folder.diff(own, paths))
    ]
