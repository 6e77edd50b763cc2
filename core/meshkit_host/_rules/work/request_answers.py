"""The operator's answer to a request. An approval does the one thing asked, and no more."""

from meshkit.wire import AccessRequest, Assigning, NewRegistration, Producer, RequestAnswer
from meshkit_host._base.permissions import Caller, Permission, require_held
from meshkit_host._base.roles import ROLES
from meshkit_host._rules.access.registration import enrol
from meshkit_host._rules.access.requests import close
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.messages.posting import deliver
from meshkit_host._rules.teams.bindings import project_of
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._rules.work.editors import in_session
from meshkit_host._rules.work.tasks import assign_task
from meshkit_host._store.database import Transaction

_PRODUCER = Producer(kind="system", subsystem="access")


def answer(
    tx: Transaction, caller: Caller, session_id: str, request_id: str, given: RequestAnswer
) -> AccessRequest:
    """If what was asked can no longer be done, this raises, and the request still waits."""
    get_project(tx, project_of(tx, session_id), lock=True)
    get_session(tx, session_id, lock=True)
    state, reason = "approved" if given.allow else "denied", given.reason
    request = close(tx, session_id, request_id, state=state, answered_by=caller.id, reason=reason)
    record(tx, session_id, "access.approve" if given.allow else "access.deny", request_id)
    if given.allow:
        _carry_out(tx, caller, request)
    news = f"{request.summary}: {state}{' and done' * given.allow}. {reason or ''}".strip()
    by_member = request.requester_id.startswith("pmem_")
    deliver(tx, session_id, "system", news, _PRODUCER, to=[request.requester_id] * by_member)
    return request


def _carry_out(tx: Transaction, caller: Caller, request: AccessRequest) -> None:
    session_id, wanted = request.session_id, request.wanted
    if request.kind == "register":
        new = NewRegistration.model_validate(wanted)
        require_held(caller, ROLES[new.role])
        enrol(tx, session_id, new, f"request {request.id}")
        return
    require_held(caller, {Permission.ASSIGN})
    wish = Assigning(expected_version=int(wanted["version"]), assignee_id=wanted["assigneeId"])
    assign_task(tx, in_session(tx, caller, session_id, answering=True), wanted["taskId"], wish)
