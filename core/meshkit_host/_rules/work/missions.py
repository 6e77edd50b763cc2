"""Missions, which are the approved plan. A coordinator proposes, and an owner approves."""

from typing import Any

import sqlalchemy as sa

from meshkit.wire import (
    MissionAnswer,
    MissionChange,
    MissionClosing,
    MissionReply,
    NewMission,
    Proposal,
    new_id,
    now,
)
from meshkit_host._base.clock import later_than
from meshkit_host._base.errors import Forbidden, Invalid, RecordNotFound, StateConflict
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.access.tokens import find_token
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.session_events import append_event
from meshkit_host._rules.teams.sessions import PRESENT
from meshkit_host._rules.work.editors import Editor
from meshkit_host._rules.work.notices import in_quotes, tell_proposer
from meshkit_host._rules.work.pausing import pause_all, require_within
from meshkit_host._rules.work.reading import UNSETTLED, as_mission, visible
from meshkit_host._rules.work.states import FINISHED
from meshkit_host._rules.work.task_rows import require_version
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import members
from meshkit_host._store.tables.plan import todos
from meshkit_host._store.tables.sessions import sessions
from meshkit_host._store.tables.work import MissionRow, missions

MAX_MISSIONS = 200
_OPEN = ("proposed", "approved")
_FATES = {"mission.approve": "approved", "mission.decline": "declined"}


def get_mission(tx: Transaction, editor: Editor, mission_id: str) -> MissionRow:
    """Return a mission that can be referred to from the editor's place."""
    query = visible(missions, editor.project_id, editor.session_id)
    if (row := tx.find(query.where(missions.c.id == mission_id))) is None:
        raise RecordNotFound("there is no such mission here; list the missions")
    return row


def add_mission(tx: Transaction, editor: Editor, new: NewMission) -> MissionReply:
    if tx.count(missions, *(missions.c[k] == v for k, v in editor.place.items())) >= MAX_MISSIONS:
        raise StateConflict(f"there are {MAX_MISSIONS} missions here, which is the limit")
    if new.parent_id:
        parent = get_mission(tx, editor, new.parent_id)
        if parent.session_id or not editor.session_id:
            raise Invalid("only a session's mission has a parent, which is one of its project's")
        if parent.status != "approved":
            raise StateConflict(f"the parent mission is {parent.status}, and must be approved")
    _require_known(tx, editor, new.owner_id)
    insert = missions.insert().values(
        **new.model_dump(by_alias=False, include={"title", "goal", "criteria", "parent_id"}),
        **editor.place,
        id=new_id("msn"),
        owner_id=new.owner_id or editor.caller.id,
        added_by=editor.caller.id,
        status="approved" if editor.may(Permission.APPROVE_WORK) else "proposed",
        version=1,
        created_at=(at := now()),
        updated_at=at,
    )
    return _report(tx, editor, tx.one(missions.returning(insert)), "mission.add")


def change_mission(
    tx: Transaction, editor: Editor, mission_id: str, change: MissionChange
) -> MissionReply:
    """Change a mission, or propose the change.

    Unless an owner makes it, a change to an approved mission waits, and pauses nothing yet.
    """
    mission = _own(tx, editor, mission_id, change.expected_version)
    if not change.patch.model_dump():
        raise Invalid("the patch is empty; say what to change")
    _require_known(tx, editor, change.patch.owner_id)
    require_within(tx, editor, change.affects or ())
    wanted = Proposal(
        patch=change.patch, affects=change.affects, reason=change.reason, by=editor.caller.id
    )
    if mission.status == "approved" and not editor.may(Permission.APPROVE_WORK):
        return _save(tx, editor, mission, "mission.propose", proposal=wanted.model_dump())
    return _apply(tx, editor, mission, wanted, "mission.change")


def answer_mission(
    tx: Transaction, editor: Editor, mission_id: str, answer: MissionAnswer
) -> MissionReply:
    mission = _own(tx, editor, mission_id, answer.expected_version)
    operation = "mission.approve" if answer.approve else "mission.decline"
    if mission.status == "proposed":
        status = "approved" if answer.approve else "declined"
        return _save(tx, editor, mission, operation, answer.reason, status=status)
    if mission.proposal is None:
        raise StateConflict("nothing of this mission waits for an answer")
    if not answer.approve:
        return _save(tx, editor, mission, operation, answer.reason, proposal=None)
    return _apply(tx, editor, mission, Proposal.model_validate(mission.proposal), operation)


def close_mission(
    tx: Transaction, editor: Editor, mission_id: str, closing: MissionClosing
) -> MissionReply:
    """Complete or cancel a mission.

    Cancelling blocks its tasks, and cancels none: each may yet serve another mission.
    """
    mission = _own(tx, editor, mission_id, closing.expected_version)
    present = sa.select(sessions.c.id).where(PRESENT)
    children = (missions.c.parent_id == mission.id, missions.c.session_id.in_(present))
    if tx.count(missions, *children, missions.c.status.in_(_OPEN)):
        raise StateConflict("a session's mission under this one is still open; close that first")
    if closing.status == "cancelled":
        if mission.status == "approved":
            editor.require(Permission.APPROVE_WORK, "cancel an approved mission")
    elif mission.status != "approved":
        raise StateConflict("this mission was never approved, so it can only be cancelled")
    else:
        own = (todos.c.mission_id == mission.id, todos.c.session_id.in_(present))
        if left := tx.count(todos, *own, UNSETTLED):
            raise StateConflict(f"{left} of its tasks are unfinished or paused; settle them first")
    return _save(tx, editor, mission, "mission.close", status=closing.status, proposal=None)


def announce(tx: Transaction, editor: Editor, record_id: str) -> None:
    """Tell sessions that a mission or a decision has changed.

    A project's own record shows in each of its sessions.
    """
    here = sessions.c.id if editor.session_id else sessions.c.project_id
    query = sa.select(sessions.c.id).where(PRESENT, here == editor.scope).order_by(sessions.c.id)
    for session_id in tx.values(query):
        append_event(tx, session_id, "work.changed", {"id": record_id})


def _own(tx: Transaction, editor: Editor, mission_id: str, version: int) -> MissionRow:
    mission = get_mission(tx, editor, mission_id)
    if mission.session_id != editor.session_id:
        raise Forbidden("this mission is the project's, so change it there")
    if mission.owner_id != editor.caller.id:
        editor.require(Permission.APPROVE_WORK, "change another's mission")
    require_version("mission", mission.version, version)
    if mission.status not in _OPEN:
        raise StateConflict(f"this mission is {mission.status}; add a new one")
    return mission


def _apply(
    tx: Transaction, editor: Editor, mission: MissionRow, wanted: Proposal, operation: str
) -> MissionReply:
    """Write a change to a mission.

    It drops any proposal that waited, since that was made for the mission as it was.
    """
    given = wanted.patch.model_dump(by_alias=False)
    changes = {name: value for name, value in given.items() if value != getattr(mission, name)}
    reply = _save(tx, editor, mission, operation, wanted.reason, **changes, proposal=None)
    if mission.status != "approved":
        return reply
    if wanted.affects is not None:
        affected: sa.ColumnElement[bool] = todos.c.id.in_(wanted.affects)
    elif changes.keys() & {"goal", "criteria"}:
        family = (missions.c.id == mission.id) | (missions.c.parent_id == mission.id)
        ids = sa.select(missions.c.id).where(family)
        affected = todos.c.mission_id.in_(ids) & todos.c.status.not_in(FINISHED)
    else:
        return reply
    reason = wanted.reason or f"the mission {in_quotes(reply.mission.title)} changed"
    return MissionReply(mission=reply.mission, paused=pause_all(tx, editor, affected, reason))


def _save(
    tx: Transaction,
    editor: Editor,
    mission: MissionRow,
    operation: str,
    reason: str | None = None,
    **values: Any,
) -> MissionReply:
    update = missions.update().values(
        **values, version=mission.version + 1, updated_at=later_than(mission.updated_at)
    )
    saved = tx.one(missions.returning(update.filter_by(id=mission.id)))
    _tell_of_answer(tx, editor, mission, saved, operation, reason)
    return _report(tx, editor, saved, operation, reason)


def _tell_of_answer(
    tx: Transaction,
    editor: Editor,
    before: MissionRow,
    after: MissionRow,
    operation: str,
    reason: str | None,
) -> None:
    """If the change has ended a proposal's wait, in whatever way, tell whoever made that."""
    mission = f"mission {in_quotes(after.title)}"
    if before.status == "proposed" and after.status != "proposed":
        what = f"{mission} is {after.status}"
        tell_proposer(tx, editor, before.added_by or before.owner_id, what, reason)
    elif before.proposal and before.proposal != after.proposal:
        fate = _FATES.get(operation, "dropped, since the mission has changed")
        tell_proposer(
            tx, editor, before.proposal["by"], f"change to the {mission} is {fate}", reason
        )


def _report(
    tx: Transaction, editor: Editor, row: MissionRow, operation: str, reason: str | None = None
) -> MissionReply:
    """Audit and announce a mission's new revision, which is kept whole as evidence."""
    mission = as_mission(row)
    announce(tx, editor, mission.id)
    details = {"missionId": mission.id, "version": mission.version, "status": mission.status}
    evidence = {"mission": mission.model_dump(mode="json"), "reason": reason}
    record(tx, editor.scope, operation, mission.title, details=details, evidence=evidence)
    return MissionReply(mission=mission)


def _require_known(tx: Transaction, editor: Editor, owner_id: str | None) -> None:
    if owner_id is None or owner_id in (editor.caller.id, "operator"):
        return
    on_roster = (members.c.id == owner_id, members.c.project_id == editor.project_id)
    token = find_token(tx, id=owner_id, project_id=editor.project_id or "")
    if not (token or tx.count(members, *on_roster)):
        raise Invalid("the owner must be the operator, or a member or a token of this project")
