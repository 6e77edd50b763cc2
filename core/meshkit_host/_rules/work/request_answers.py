"""The operator's answer to a request. An approval does the one thing asked, and no more."""

from meshkit.wire import AccessRequest, Assigning, NewRegistration, RequestAnswer
from meshkit_host._base.permissions import Caller, Permission, require_held
from meshkit_host._base.roles import ROLES
from meshkit_host._rules.access.registration import enrol
from meshkit_host._rules.access.requests import close, get_pending, outdated_by
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.teams.bindings import project_of
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._rules.work.editors import in_session
from meshkit_host._rules.work.notices import tell_answer
from meshkit_host._rules.work.task_rows import get_row
from meshkit_host._rules.work.tasks import assign_task
from meshkit_host._store.database import Transaction


def answer(
    tx: Transaction, caller: Caller, session_id: str, request_id: str, given: RequestAnswer
) -> AccessRequest:
    """Answer a request, carry it out if it is allowed, and tell whoever asked.

    One whose task has gone, or is no longer what it says, is denied as out of date. If something
    else is in the way, which the operator can mend, this raises and the request still waits.
    """
    get_project(tx, project_of(tx, session_id), lock=True)
    get_session(tx, session_id, lock=True)
    if given.allow and (change := outdated_by(tx, get_pending(tx, session_id, request_id))):
        given = RequestAnswer(allow=False, reason=f"It is out of date, since {change}.")
    state, reason = "approved" if given.allow else "denied", given.reason
    request = close(tx, session_id, request_id, state=state, answered_by=caller.id, reason=reason)
    record(tx, session_id, "access.approve" if given.allow else "access.deny", request_id)
    if given.allow:
        _carry_out(tx, caller, request)
    news = f"{request.summary}: {state}{' and done' * given.allow}. {reason or ''}".strip()
    tell_answer(tx, caller, session_id, news, waiting=[request.requester_id], subsystem="access")
    return request


def _carry_out(tx: Transaction, caller: Caller, request: AccessRequest) -> None:
    session_id, wanted = request.session_id, request.wanted
    if request.kind == "register":
        new = NewRegistration.model_validate(wanted)
        require_held(caller, ROLES[new.role])
        enrol(tx, session_id, new, f"request {request.id}")
        return
    require_held(caller, {Permission.ASSIGN})
    version = get_row(tx, session_id, wanted["taskId"]).version
    wish = Assigning(expected_version=version, assignee_id=wanted["assigneeId"])
    assign_task(tx, in_session(tx, caller, session_id, answering=True), wanted["taskId"], wish)
