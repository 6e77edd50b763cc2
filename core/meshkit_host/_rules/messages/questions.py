"""A question is a member's message, and the first reply that a person makes to it is the answer.

One that came through the member's provider has `asked`. Its runtime waits for the answer, which
has to fit, and it closes when the runtime stops waiting.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from meshkit import AgentQuestion
from meshkit.hosting import ProviderProcess
from meshkit.wire import Clarification, Question, new_id, now
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.questions import ClarificationRow, clarifications

MAX_PENDING = 20
"""For each member of a session."""
_PENDING = clarifications.select().filter_by(status="pending")


def open_clarification(
    tx: Transaction,
    session_id: str,
    member_id: str,
    message_id: str,
    questions: Sequence[Question],
    *,
    runtime_id: str | None = None,
    asked: AgentQuestion | None = None,
) -> Clarification:
    if len(tx.rows(_PENDING.filter_by(session_id=session_id, member_id=member_id))) >= MAX_PENDING:
        raise StateConflict(f"you have {MAX_PENDING} unanswered questions; wait for answers first")
    insert = clarifications.insert().values(
        id=new_id("clar"),
        session_id=session_id,
        member_id=member_id,
        message_id=message_id,
        questions=[question.model_dump(mode="json") for question in questions],
        runtime_id=runtime_id,
        asked=msgspec.to_builtins(asked),
        status="pending",
        created_at=now(),
    )
    opened = as_clarification(tx.one(clarifications.returning(insert)))
    append_event(tx, session_id, "clarification.requested", opened.model_dump(mode="json"))
    return opened


def get_clarification(tx: Transaction, session_id: str, clarification_id: str) -> Clarification:
    query = clarifications.select().filter_by(session_id=session_id, id=clarification_id)
    if (row := tx.find(query)) is None:
        raise RecordNotFound("this session has no such question; list its clarifications")
    return as_clarification(row)


def get_pending(tx: Transaction, session_id: str, clarification_id: str) -> Clarification:
    get_session(tx, session_id, lock=True)
    found = get_clarification(tx, session_id, clarification_id)
    if found.status != "pending":
        raise StateConflict(f"this question is {found.status} already; write to the member instead")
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


def find_asked(tx: Transaction, runtime_id: str, question_id: str) -> Clarification | None:
    """Return the pending question that a runtime's provider knows by this id, if there is one."""
    return next((one for one in _asked_by(tx, runtime_id) if _is(one, question_id)), None)


def withdraw_asked(tx: Transaction, runtime_id: str, question_id: str | None = None) -> None:
    """Dismiss the questions that a runtime's provider no longer waits for: one, or else all."""
    for pending in _asked_by(tx, runtime_id):
        if question_id is None or _is(pending, question_id):
            _resolve(tx, pending.session_id, pending.id, status="dismissed")


def mark_answered(tx: Transaction, pending: Clarification, text: str | None) -> None:
    """Close a question whose answer goes straight to its provider. A secret has no `text`."""
    _resolve(tx, pending.session_id, pending.id, status="answered", answer=text)


def chosen_in(text: str, question: AgentQuestion) -> tuple[str, ...] | None:
    """Return the answer that a person's text gives, or raise `InvalidOption` if it doesn't fit.

    A label may be in any case, and several are on lines of their own or between commas.
    """
    given = [option.label for option in question.options]
    labels = {label.casefold(): label for label in given} | {label: label for label in given}
    readings = [[text], text.splitlines(), text.split(",")] if question.multiple else [[text]]
    for parts in readings:
        found = [labels.get(part.strip()) or labels.get(part.strip().casefold()) for part in parts]
        if all(found):
            return ProviderProcess.check_answer(question, [*dict.fromkeys(filter(None, found))])
    return ProviderProcess.check_answer(question, text)


def _asked_by(tx: Transaction, runtime_id: str) -> list[Clarification]:
    return list(map(as_clarification, tx.rows(_PENDING.filter_by(runtime_id=runtime_id))))


def _is(pending: Clarification, question_id: str) -> bool:
    return pending.asked is not None and pending.asked.id == question_id


class Asker(NamedTuple):
    member_id: str
    waiting: bool
    """It gets the answer within its running turn."""


def take_answer(tx: Transaction, session_id: str, reply_to: str, text: str) -> Asker | None:
    """Close the question that a person's reply answers, if any, and return who asked it."""
    get_session(tx, session_id, lock=True)
    query = clarifications.select().filter_by(session_id=session_id, message_id=reply_to)
    if (row := tx.find(query)) is None:
        return None
    asked = as_clarification(row).asked
    if asked and asked.secret:  # Even once it is closed, the reply would hold the secret.
        raise StateConflict(
            "a secret is never posted; give it in the inbox, or with `meshkit answer`"
        )
    if row.status != "pending":
        return None
    if asked:
        chosen_in(text, asked)
    _resolve(tx, session_id, row.id, status="answered", answer=text)
    return Asker(row.member_id, waiting=asked is not None or (row.awaited_until or "") > now())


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
    return Clarification(
        **row._asdict(), project_member_id=row.member_id, mesh_session_id=row.runtime_id
    )
