"""The tools by which a member learns where it stands: its inbox, its colleagues and itself."""

from typing import Any

from meshkit_host._base.permissions import Permission
from meshkit_host._rules.messages.deliveries import queued_for
from meshkit_host._rules.runtimes.member_turns import message_of, take_inbox
from meshkit_host._rules.runtimes.runtime_tokens import MemberCaller
from meshkit_host._rules.teams.bindings import BoundRow, get_bound, list_bound
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.deliveries import DeliveryRow, deliveries
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes
from meshkit_host._tools import shapes
from meshkit_host._tools.declaring import ToolUse, tool


@tool("POST", "/project/inbox", Permission.READ_SESSION)
async def project_inbox_check(call: ToolUse, _: shapes.Arguments) -> shapes.MemberInbox:
    """Take the messages that have come for you since this turn began, oldest first. They then
    start no turn of their own, so act now on those that are `addressed` to you. Call it again
    while pendingInboxCount is above 0."""
    with call.transaction(writing=True) as tx:
        taken = take_inbox(tx, _runtime(tx, call.actor))
        items = [_as_item(tx, delivery) for delivery in taken]
        return shapes.MemberInbox(items=items, **_inbox_state(tx, call.actor))


@tool("POST", "/project/inbox/ack", Permission.READ_SESSION)
async def project_inbox_ack(call: ToolUse, ack: shapes.Acknowledge) -> shapes.Acknowledged:
    """Clear your inbox of the session's messages up to the seq `cursor`, as when you have seen them
    with project_read. Direct messages stay."""
    with call.transaction(writing=True) as tx:
        delivered = get_bound(tx, call.actor.session_id, call.actor.id).last_delivered_seq
        seen = deliveries.c.message_seq <= (delivered if ack.cursor is None else ack.cursor)
        public = seen & deliveries.c.private_message.is_(None)
        while take_inbox(tx, _runtime(tx, call.actor), public):
            pass
        return shapes.Acknowledged(**_inbox_state(tx, call.actor))


@tool("GET", "/session/members", Permission.READ_SESSION)
async def session_members(call: ToolUse, _: shapes.Arguments) -> shapes.Colleagues:
    """List the session's members. A mention or a direct message starts one that is offline."""
    with call.transaction() as tx:
        bound = list_bound(tx, call.actor.session_id)
    return shapes.Colleagues(members=[_as_colleague(member) for member in bound if not member.bar])


@tool("GET", "/runtime/info", Permission.READ_SESSION)
async def runtime_info(call: ToolUse, _: shapes.Arguments) -> shapes.RuntimeInfo:
    """Your own ids, role and folders, and how many messages wait in your inbox."""
    actor = call.actor
    with call.transaction() as tx:
        return shapes.RuntimeInfo(
            **get_bound(tx, actor.session_id, actor.id)._asdict(),
            project_member_id=actor.id,
            mesh_session_id=actor.runtime_id,
            pending_inbox_count=_waiting(tx, actor),
            workspaces=call.scopes.variables,
        )


def _as_item(tx: Transaction, delivery: DeliveryRow) -> shapes.InboxItem:
    return shapes.InboxItem(
        seq=delivery.message_seq,
        addressed=delivery.starts_turn,
        operator_guidance=delivery.guidance,
        message=message_of(tx, delivery),
    )


def _as_colleague(member: BoundRow) -> shapes.Colleague:
    running = member.runtime_state not in (None, "terminal")
    return shapes.Colleague(**member._asdict(), status="online" if running else "offline")


def _runtime(tx: Transaction, actor: MemberCaller) -> RuntimeRow:
    return tx.one(runtimes.select().filter_by(id=actor.runtime_id))


def _waiting(tx: Transaction, actor: MemberCaller) -> int:
    return tx.count(deliveries, queued_for(actor.session_id, actor.id))


def _inbox_state(tx: Transaction, actor: MemberCaller) -> dict[str, Any]:
    return {
        "session_id": actor.session_id,
        "cursor": get_bound(tx, actor.session_id, actor.id).last_visible_seq,
        "pending_inbox_count": _waiting(tx, actor),
    }
