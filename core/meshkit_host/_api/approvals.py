"""The route of a runtime's approvals."""

from typing import Annotated

from meshkit.wire import ApprovalAnswer, ApprovalList, Ok
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._api.runtime_scope import RUNTIME_PATH, ControlledRuntime, OwnedRuntime
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._rules.runtimes.approval_visibility import require_sight
from meshkit_host._rules.runtimes.approvals import pending_in_runtime

routes = router(RUNTIME_PATH, "approvals")


@routes.get("/approvals")
async def list_approvals(
    caller: Annotated[Caller, needs(Permission.READ_SESSION)],
    host: ThisHost,
    runtime_row: OwnedRuntime,
) -> ApprovalList:
    """List the approvals that wait, uncut, for whoever may answer or read the conversation."""
    if hosted := host.runtimes.find(runtime_row.id):
        await hosted.wait_until_listed()
    with host.database.read() as tx:
        require_sight(tx, caller, runtime_row.id)
        return ApprovalList(approvals=pending_in_runtime(tx, runtime_row.id))


@routes.post("/approval", dependencies=[needs(Permission.APPROVE)])
async def answer_approval(
    host: ThisHost, runtime_row: ControlledRuntime, body: ApprovalAnswer
) -> Ok:
    host.runtimes.get(runtime_row.id).approve(body.request_id, body.answer)
    return Ok()
