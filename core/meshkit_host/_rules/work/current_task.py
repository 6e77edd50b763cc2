"""The assignment that a member's tool call comes under.

A member that holds assignments works under one of them. One that holds none gets a task recorded
from the request that began its turn, and that assignment lasts for the turn alone, so that a later
message from somebody who may not assign can't ride on it.
"""

from dataclasses import dataclass

import sqlalchemy as sa

from meshkit.wire import Message, TaskStatus
from meshkit_host._base.errors import Forbidden, RecordNotFound, StateConflict
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._rules.access.delegation import authority_to_assign
from meshkit_host._rules.access.holders import get_holder, name_of
from meshkit_host._rules.audit.log import if_possible
from meshkit_host._rules.audit.reading import newest_steps
from meshkit_host._rules.audit.redaction import redact
from meshkit_host._rules.messages.deliveries import STARTS_TURN
from meshkit_host._rules.teams.sessions import PRESENT, get_session
from meshkit_host._rules.work import assigning
from meshkit_host._rules.work.editors import HOST_AUTHOR
from meshkit_host._rules.work.graph import MAY_BE_BLOCKED, Graph, graph_of, require_unblocked
from meshkit_host._rules.work.states import FINISHED, WORKABLE
from meshkit_host._rules.work.task_rows import as_draft, begin, get_row, remove, save
from meshkit_host._store.database import Transaction
from meshkit_host._store.prepared import prepared
from meshkit_host._store.schema import part_of, typed
from meshkit_host._store.tables.deliveries import DeliveryRow, deliveries
from meshkit_host._store.tables.inputs import InputBrief, inputs
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes
from meshkit_host._store.tables.sessions import sessions
from meshkit_host._store.tables.work import AssignmentRow, assignments, dependencies

KEPT_REQUESTS = 100
"""How many finished tasks that were recorded from requests stay in a Plan. The audit has all."""
_TITLE = 200
_INPUTS = part_of(inputs, InputBrief)
_REMEDY = ". Change nothing for it: tell a coordinator, or start another task of yours"


class HeldRow(AssignmentRow):
    """An assignment that hasn't ended, to a task that can be worked on."""

    status: TaskStatus


HELD = typed(
    HeldRow,
    sa.select(assignments, todos.c.status)
    .join(todos, todos.c.id == assignments.c.task_id)
    .where(assignments.c.ended_at.is_(None), todos.c.status.in_(WORKABLE)),
)


class _Candidate(HeldRow):
    extra: str | None
    """That of the runtime which asks."""
    in_doubt: bool
    """Whether it may be blocked, or its member has taken up another task since."""


_later = assignments.alias()
_LEFT_FOR_ANOTHER = sa.exists().where(
    _later.c.session_id == assignments.c.session_id,
    _later.c.member_id == assignments.c.member_id,
    _later.c.taken_up > assignments.c.taken_up,
)
_CANDIDATES = prepared(
    typed(
        _Candidate,
        HELD.add_columns(
            sa.select(runtimes.c.extra).filter_by(id=sa.bindparam("runtime_id")).label("extra"),
            (MAY_BE_BLOCKED | _LEFT_FOR_ANOTHER).label("in_doubt"),
        )
        .where(assignments.c.session_id == sa.bindparam("session_id"), ~assignments.c.set_aside)
        .where(assignments.c.member_id == sa.bindparam("member_id"))
        .order_by(todos.c.position),
    )
)


@dataclass(frozen=True)
class _Request:
    """What began a turn."""

    id: str
    sender_id: str | None
    """None if the sender certainly may not assign."""
    text: str | None
    """None if the session may not read it."""
    newer_endings: sa.ColumnElement[bool]
    """Picks the assignments that have ended since it was made."""


def current_task(tx: Transaction, session_id: str, member_id: str, runtime_id: str) -> str | None:
    """Return the task that a member works under, if any. It neither refuses nor records."""
    held = _candidates(tx, session_id, member_id, runtime_id)
    return _choose(tx, held).task_id if held else None


def take_up(tx: Transaction, session_id: str, member_id: str, runtime_id: str) -> str:
    """Return the task for a call that may write. A refusal comes before anything is written."""
    held = _candidates(tx, session_id, member_id, runtime_id)
    chosen = _choose(tx, held) if held else None
    if chosen and chosen.taken_up and not chosen.in_doubt:  # As for most of a turn's calls.
        return chosen.task_id
    get_session(tx, session_id, lock=True)
    if requests := _requests(tx, runtime_id):
        _require_not_lost(tx, session_id, member_id, chosen, requests)
    if chosen is None:
        return _record(tx, session_id, member_id, runtime_id, requests)
    require_unblocked(graph_of(tx, chosen.task_id), chosen.task_id, _REMEDY)
    if chosen.taken_up is None:
        assigning.mark_taken_up(tx, session_id, chosen.task_id)
    return chosen.task_id


def close_requests(tx: Transaction, runtime_row: RuntimeRow, *, completed: bool) -> None:
    """Close the tasks recorded from a turn's requests, once the turn is over.

    What it didn't finish stays its member's, but is set aside.
    """
    lent = assignments.c.runtime_id == runtime_row.id
    if not tx.count(assignments, lent):
        return
    locked = sa.select(sessions.c.id).filter_by(id=runtime_row.session_id).where(PRESENT)
    unfinished = tx.rows(HELD.where(lent)) if tx.first(locked.with_for_update()) else []
    tx.execute(assignments.update().where(lent).values(runtime_id=None))
    for held in unfinished:
        assigning.change_assignment(tx, held.task_id, set_aside=True)  # Even if the audit fails.
        with if_possible(tx):
            _close(tx, held, completed=completed)


def _close(tx: Transaction, held: HeldRow, *, completed: bool) -> None:
    task = as_draft(get_row(tx, held.session_id, held.task_id))
    if task.review or task.checkpoint or graph_of(tx, task.id).blockers(task.id):
        task.status = "pending"
    elif _nothing_ran(tx, held):
        assigning.end(tx, task, "cancelled")
        task.status = "cancelled"
    else:
        task.status = "completed" if completed else "pending"
    # One that is paused stays in its member's way until somebody has reconciled it.
    assigning.change_assignment(tx, task.id, set_aside=task.status == "pending" and not task.pause)
    save(tx, task, HOST_AUTHOR, "task.change")


def _candidates(
    tx: Transaction, session_id: str, member_id: str, runtime_id: str
) -> list[_Candidate]:
    """List the tasks that a runtime could be working under.

    An additional runtime has only its own requests, so no two runtimes claim one assignment.
    """
    found = tx.rows(_CANDIDATES, session_id=session_id, member_id=member_id, runtime_id=runtime_id)
    return [
        one for one in found if one.runtime_id == runtime_id or not (one.runtime_id or one.extra)
    ]


def _choose(tx: Transaction, held: list[_Candidate]) -> _Candidate:
    """Pick the task that a member works under.

    A member stays with its task until it starts another, so a pause can't be slipped past.
    """
    if taken := [one for one in held if one.taken_up]:
        return max(taken, key=lambda one: one.taken_up or 0)
    if len(held) == 1:
        return held[0]
    graph = Graph(tx, todos.c.id.in_([one.task_id for one in held]))
    return min(held, key=lambda one: (bool(graph.blockers(one.task_id)), one.status == "pending"))


def _require_not_lost(
    tx: Transaction,
    session_id: str,
    member_id: str,
    chosen: HeldRow | None,
    requests: list[_Request],
) -> None:
    """Refuse a call if the member has lost its task in this turn.

    It would otherwise go on with that task under another name.
    """
    query = assignments.select().filter_by(session_id=session_id, member_id=member_id)
    for lost in tx.rows(query.where(sa.or_(*(request.newer_endings for request in requests)))):
        if chosen is None or (chosen.taken_up or 0) < (lost.taken_up or 0):
            raise StateConflict(
                f"the task {lost.task_id} is no longer yours ({lost.end_reason}), so stop work on "
                "it. If you have another, start that with task_move",
                code="ASSIGNMENT_ENDED",
            )


def _requests(tx: Transaction, runtime_id: str) -> list[_Request]:
    """List what a runtime's turn was asked, oldest first.

    A turn that the provider began by itself carries on the last one.
    """
    begun = _INPUTS.filter_by(runtime_id=runtime_id)
    begun = begun.where(inputs.c.state.in_(("sent", "running", "ended")))
    if (turn := tx.find(begun.order_by(inputs.c.seq.desc()).limit(1))) is None:
        return []
    triggers = deliveries.select().where(deliveries.c.batch == turn.id, STARTS_TURN)
    in_turn = assignments.c.ended_after_input >= turn.seq
    found = [_as_request(tx, row, in_turn) for row in tx.rows(triggers.order_by(deliveries.c.seq))]
    direct = [_Request(turn.id, turn.assigner_id, None, in_turn)]
    return direct + found if turn.assigner_id or not found else found


def _as_request(
    tx: Transaction, delivery: DeliveryRow, in_turn: sa.ColumnElement[bool]
) -> _Request:
    endings = in_turn | (assignments.c.ended_after_delivery >= delivery.seq)
    if delivery.private_message:
        message = Message.model_validate(delivery.private_message)
        return _Request(message.id, message.producer.project_member_id, None, endings)
    row = tx.one(messages.select().filter_by(id=delivery.message_id))
    sender_id = row.assigner_id or row.producer.get("projectMemberId")
    return _Request(row.id, sender_id, row.text, endings)


def _record(
    tx: Transaction, session_id: str, member_id: str, runtime_id: str, requests: list[_Request]
) -> str:
    for request in reversed(requests):
        if request.sender_id and (how := _authority(tx, session_id, request.sender_id, member_id)):
            break
    else:
        raise Forbidden(
            "you have no assignment, and whoever began this turn may not give you one, so use only "
            "tools that read. Ask a person or a coordinator to assign this to you",
            code="NO_ASSIGNMENT",
        )
    assert request.sender_id is not None
    _prune(tx, session_id)
    words = " ".join(redact(request.text, tx.secrets, 4 * _TITLE).split()) if request.text else ""
    title = words[: _TITLE - 1] + "…" if len(words) > _TITLE else words
    unread = f"A request from {name_of(tx, request.sender_id)} to {name_of(tx, member_id)}"
    task = begin(tx, session_id, title or unread, HOST_AUTHOR)
    task.status, task.recorded_from = "in_progress", request.id
    task.facts["recordedFrom"] = request.id
    assigning.grant(
        tx, task, member_id, by=request.sender_id, authorization=how, runtime_id=runtime_id
    )
    assigning.mark_taken_up(tx, session_id, task.id)
    save(tx, task, HOST_AUTHOR, "task.record", how)
    return task.id


def _authority(tx: Transaction, session_id: str, sender_id: str, member_id: str) -> str | None:
    """Return what lets a sender give the member work, if anything does.

    That of a member or a token is read now, since it may have been taken away.
    """
    if not sender_id.startswith(("pmem_", "tok_")):
        return str(Permission.ASSIGN)
    try:
        sender: Caller = get_holder(tx, session_id, sender_id)
    except RecordNotFound:
        return None
    return authority_to_assign(tx, sender, session_id, member_id)


def _prune(tx: Transaction, session_id: str) -> None:
    needed = sa.exists().where(dependencies.c.prerequisite_id == todos.c.id)
    plain = todos.select().filter_by(session_id=session_id, mission_id=None, pause=None)
    plain = plain.where(todos.c.recorded_from.is_not(None), ~todos.c.review, ~todos.c.checkpoint)
    old = plain.where(todos.c.status.in_(FINISHED), ~needed).order_by(todos.c.position.desc())
    for row in tx.rows(old.offset(KEPT_REQUESTS - 1)):
        tx.execute(assignments.delete().filter_by(task_id=row.id))
        remove(tx, as_draft(row), HOST_AUTHOR)


def _nothing_ran(tx: Transaction, held: HeldRow) -> bool:
    """Return whether every call under a recorded task was stopped, as when a person denied it."""
    asked = False
    for step in newest_steps(tx, held.session_id):
        if step.task_id != held.task_id:
            continue
        if step.operation == "task.record":
            break
        if step.writes and step.started_at:
            return False
        asked |= bool(step.writes)
    return asked
