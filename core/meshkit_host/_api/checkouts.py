"""The routes of members' own checkouts."""

from meshkit.wire import CheckoutList, Merged, MergeRequest
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Permission
from meshkit_host._operations import checkouts
from meshkit_host._operations.merging import merge_work
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.tables.members import bindings

routes = router("/v1/sessions/{session_id}", "checkouts")


@routes.get("/checkouts", dependencies=[needs(Permission.READ_SESSION)])
async def list_checkouts(host: ThisHost, session_id: str) -> CheckoutList:
    """List the members' own clones, each with the work that the session's branch lacks."""
    with host.database.read() as tx:
        get_session(tx, session_id)
    found = await checkouts.list_checkouts(host, bindings.c.session_id == session_id)
    return CheckoutList(checkouts=found)


@routes.post("/members/{member_id}/merge", dependencies=[needs(Permission.MERGE)])
async def merge_member(
    host: ThisHost, session_id: str, member_id: str, body: MergeRequest | None = None
) -> Merged:
    """Bring a member's work, committed or not, into the branch of the session's folder.

    `MERGE_CONFLICT` and `UNCOMMITTED_WORK` change nothing, and name the `files` in their details.
    """
    return await merge_work(host, session_id, member_id, body.message if body else None)
