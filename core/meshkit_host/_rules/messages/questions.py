"""A question is a member's message, and the first reply that a person makes to it is the answer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from meshkit.wire import Clarification, Question, new_id, now
from meshkit_host._base.errors import Conflict, NotFound
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.questions import ClarificationRow, clarifications

MAX_PENDING = 20
"""For each member of a session."""
_PENDING = clarifications.select().filter_by(status="pending")


def open_clarification(
    tx: Transaction, session_id: str, member_id: str, message_id: str, asked: Sequence[Question]
) -> Clarification:
    if len(tx.rows(_PENDING.filter_by(session_id=session_id, member_id=member_id))) >= MAX_PENDING:
        raise Conflict(f"you have {MAX_PENDING} unanswered questions; wait for answers first")
    insert = clarifications.insert().values(
        id=new_id("clar"),
        session_id=session_id,
        member_id=member_id,
        message_id=message_id,
        questions=[question.model_dump(mode="json") for question in asked],
        status="pending",
        created_at=now(),
    )
    opened = as_clarification(tx.one(clarifications.returning(insert)))
    append_event(tx, session_id, "clarification.requested", opened.model_dump(mode="json"))
    return opened


def get_clarification(tx: Transaction, session_id: str, clarification_id: str) -> Clarification:
    query = clarifications.select().filter_by(session_id=session_id, id=clarification_id)
    if (row := tx.find(query)) is None:
        raise NotFound("this session has no such question; list its clarifications")
    return as_clarification(row)


def get_pending(tx: Transaction, session_id: str, clarification_id: str) -> Clarification:
    get_session(tx, session_id, lock=True)
    found = get_clarification(tx, session_id, clarification_id)
    if found.status != "pending":
        raise Conflict(f"this question is {found.status} already; write to the member instead")
    return found


def pending_questions(tx: Transaction, session_id: str) -> list[Clarification]:
    query = _PENDING.filter_by(session_id=session_id).order_by(clarifications.c.seq)
    return list(map(as_clarification, tx.rows(query)))


def await_until(tx: Transaction, clarification_id: str, time: str | None) -> None:
    tx.execute(clarifications.update().filter_by(id=clarification_id).values(awaited_until=time))


def stop_awaiting(tx: Transaction, session_id: str, member_id: str) -> None:
    """Note that a member's runtime has ended, so an answer must start a turn to reach it."""
    own = {"session_id": session_id, "member_id": member_id, "status": "pending"}
    tx.execute(clarifications.update().filter_by(**own).values(awaited_until=None))


class Asker(NamedTuple):
    member_id: str
    waiting: bool
    """It gets the answer within its running turn."""


def take_answer(tx: Transaction, session_id: str, reply_to: str, text: str) -> Asker | None:
    """Close the question that a person's reply answers, if any, and return who asked it."""
    get_session(tx, session_id, lock=True)
    if (asked := tx.find(_PENDING.filter_by(session_id=session_id, message_id=reply_to))) is None:
        return None
    _resolve(tx, session_id, asked.id, status="answered", answer=text)
    return Asker(asked.member_id, waiting=(asked.awaited_until or "") > now())


def dismiss(tx: Transaction, session_id: str, clarification_id: str) -> Clarification:
    """Close a question with no answer, and return it."""
    get_pending(tx, session_id, clarification_id)
    _resolve(tx, session_id, clarification_id, status="dismissed")
    return get_clarification(tx, session_id, clarification_id)


def _resolve(tx: Transaction, session_id: str, clarification_id: str, **values: Any) -> None:
    tx.execute(clarifications.update().filter_by(id=clarification_id).values(values))
    payload = {"id": clarification_id, "status": values["status"]}
    append_event(tx, session_id, "clarification.resolved", payload)


def as_clarification(row: ClarificationRow) -> Clarification:
    return Clarification(**row._asdict(), project_member_id=row.member_id)
