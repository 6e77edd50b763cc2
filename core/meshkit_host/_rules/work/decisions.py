"""Decisions. One within the plan is a coordinator's to make, and a deviation only an owner's."""

from meshkit.wire import Answer, DecisionReply, NewDecision, new_id, now
from meshkit_host._base.errors import Invalid, RecordNotFound, StateConflict
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.work.editors import Editor
from meshkit_host._rules.work.missions import announce, get_mission
from meshkit_host._rules.work.notices import in_quotes, tell_proposer
from meshkit_host._rules.work.pausing import pause_all, require_within
from meshkit_host._rules.work.reading import as_decision
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.work import DecisionRow, decisions

MAX_DECISIONS = 1000


def add_decision(tx: Transaction, editor: Editor, new: NewDecision) -> DecisionReply:
    """Add a decision: approved if its author could approve it, and otherwise proposed."""
    here = (decisions.c[name] == value for name, value in editor.place.items())
    if tx.count(decisions, *here) >= MAX_DECISIONS:
        raise StateConflict(f"there are {MAX_DECISIONS:,} decisions here, which is the limit")
    if new.task_id and not editor.session_id:
        raise Invalid("a decision about one task belongs in that task's session")
    if new.mission_id:
        get_mission(tx, editor, new.mission_id)
    require_within(tx, editor, [*new.affects, *filter(None, [new.task_id])])
    deviation = new.deviation or bool(new.affects)
    approved = editor.may(_needed(deviation))
    insert = decisions.insert().values(
        **new.model_dump(by_alias=False, include={"text", "mission_id", "task_id", "affects"}),
        **editor.place,
        id=new_id("dec"),
        deviation=deviation,
        status="approved" if approved else "proposed",
        by=editor.caller.id,
        answered_by=editor.caller.id if approved else None,
        created_at=now(),
    )
    return _take_effect(tx, editor, tx.one(decisions.returning(insert)), "decision.add")


def answer_decision(
    tx: Transaction, editor: Editor, decision_id: str, answer: Answer
) -> DecisionReply:
    """Approve or reject a proposed decision.

    A decision never changes otherwise, so it needs no version.
    """
    if (row := tx.find(decisions.select().filter_by(id=decision_id, **editor.place))) is None:
        raise RecordNotFound("there is no such decision here; list the decisions")
    editor.require(_needed(row.deviation), "answer this", "leave it to an owner")
    if row.status != "proposed":
        raise StateConflict(f"this decision has been {row.status} already")
    status = "approved" if answer.approve else "declined"
    update = decisions.update().filter_by(id=row.id)
    update = update.values(status=status, answered_by=editor.caller.id, reason=answer.reason)
    what = f"decision {in_quotes(row.text)} is {status}"
    tell_proposer(tx, editor, row.by, what, answer.reason)
    operation = "decision.approve" if answer.approve else "decision.decline"
    return _take_effect(tx, editor, tx.one(decisions.returning(update)), operation)


def _needed(deviation: bool) -> Permission:
    return Permission.APPROVE_WORK if deviation else Permission.DECIDE


def _take_effect(
    tx: Transaction, editor: Editor, row: DecisionRow, operation: str
) -> DecisionReply:
    announce(tx, editor, row.id)
    details = {"decisionId": row.id, "status": row.status, "deviation": row.deviation}
    record(tx, editor.scope, operation, row.text, task_id=row.task_id, details=details)
    if row.status == "approved" and row.affects:
        reason = f"the decision {in_quotes(row.text)} changed the plan"
        pause_all(tx, editor, todos.c.id.in_(row.affects), reason)
    return DecisionReply(decision=as_decision(row))
