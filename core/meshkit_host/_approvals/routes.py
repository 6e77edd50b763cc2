from meshkit._wire.base import Ok
from meshkit._wire.runtimes import ApprovalAnswer, ApprovalList
from meshkit_host._access.permissions import Permission
from meshkit_host._approvals.records import pending_in_runtime
from meshkit_host._http.routing import ThisHost, needs, router
from meshkit_host._runtimes.scope import RUNTIME_PATH, ControlledRuntime, ThisRuntime

routes = router(RUNTIME_PATH, "approvals")


@routes.get("/approvals", dependencies=[needs(Permission.OBSERVE)])
async def list_approvals(host: ThisHost, runtime: ThisRuntime) -> ApprovalList:
    """Those that wait for an answer, with nothing cut."""
    with host.database.read() as tx:
        return ApprovalList(approvals=pending_in_runtime(tx, runtime.id))


@routes.post("/approval", dependencies=[needs(Permission.APPROVE)])
async def answer_approval(host: ThisHost, runtime: ControlledRuntime, body: ApprovalAnswer) -> Ok:
    host.runtimes.get(runtime.id).process.approve(body.request_id, body.decision, body.reason)
    return Ok()
