"""What the records make of a member's changes to its folder: audit records, and notices."""

from pathlib import Path

from meshkit import Launch
from meshkit.hosting import Author, TrackedTurn, Tracking, name_paths
from meshkit.wire import Producer
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.messages.fanout import running_input
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._rules.runtimes.launch_plans import MemberPlan
from meshkit_host._rules.teams.bindings import BOUND, BoundRow, get_bound
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import bindings, members

_MOST_AUDITED = 20


def with_tracking(launch: Launch, member: MemberPlan | None, runtime_id: str, home: Path) -> Launch:
    """Have a member's launch track its changes, as those of its session."""
    if member is None:
        return launch
    if member.checkout and launch.cwd.is_relative_to(member.checkout.clone):
        folder = member.checkout.clone  # It may write all of that, even if it works in a subfolder.
    elif member.read_only:
        return launch  # Its turns would only be taken for overlaps.
    else:
        folder = launch.cwd
    tracking = Tracking(home, folder, Author(member.session_id, member.id, runtime_id))
    return launch.model_copy(update={"track_changes": True, "tracking": tracking})


def account_for(tx: Transaction, turn: TrackedTurn) -> None:
    """Audit what a member's turn changed, and say whose work it overwrote."""
    if not (turn.edits and turn.author and turn.author.runtime):
        return
    member = get_bound(tx, turn.author.group, turn.author.member)
    overwrote = sorted({overwrite.colleague.member for overwrite in turn.overwrote})
    record(
        tx,
        member.session_id,
        "turn.change",
        turn.id,
        member_id=member.id,
        runtime_id=turn.author.runtime,
        details=details_of(turn) | {"overlapped": turn.overlapped, "overwrote": overwrote},
    )
    did = "may have overwritten" if turn.overlapped else "overwrote"
    for overwrite in turn.overwrote:
        colleague = _in_project(tx, member.project_id, overwrite.colleague)
        whose = f"{colleague.display_name}'s" if colleague else "another project's"
        news = (
            f"{member.display_name} {did} {whose} uncommitted change to "
            f"{name_paths(overwrite.paths)}. A person can bring it back with `meshkit undo "
            f"{member.session_id} {member.id} --turn {turn.id}`."
        )
        _tell(tx, member.session_id, news, cause=running_input(tx, turn.author.runtime))
        if colleague and colleague.session_id != member.session_id and not colleague.bar:
            _tell(tx, colleague.session_id, f"In another session, {news}")


def tell_of_undo(tx: Transaction, member: BoundRow, undone: TrackedTurn, undo: TrackedTurn) -> None:
    """Tell the session. Each member gets this with its next turn, and none is started for it."""
    what = "an undo of " * bool(undone.undoes) + f"{member.display_name}'s changes"
    news = f"A person undid {what}. Read these files again before you work on them: "
    _tell(tx, member.session_id, f"{news}{name_paths(undo.paths)}.")


def details_of(turn: TrackedTurn) -> dict[str, object]:
    """Return what an audit record says of a turn's files."""
    return {"files": len(turn.edits), "paths": turn.paths[:_MOST_AUDITED]}


def _in_project(tx: Transaction, project_id: str, author: Author) -> BoundRow | None:
    binding = (bindings.c.session_id == author.group) & (members.c.id == author.member)
    return tx.find(BOUND.where(binding, members.c.project_id == project_id))


def _tell(tx: Transaction, session_id: str, news: str, cause: str | None = None) -> None:
    producer = Producer(kind="system", subsystem="diff")
    deliver(tx, session_id, "system", news, producer, to=(), cause=cause)
