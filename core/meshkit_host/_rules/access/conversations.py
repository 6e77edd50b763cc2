"""Letting one reader see one member's conversations in one session. It sends and loads nothing."""

from meshkit.wire import ConversationGrant, NewConversationGrant, new_id, now
from meshkit_host._base.errors import Forbidden, Invalid, RecordNotFound
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._rules.access.deciding import ACCESS
from meshkit_host._rules.access.holders import get_holder
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.owed import entry, record_or_owe
from meshkit_host._rules.teams.bindings import get_bound, project_of
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.access import ConversationGrantRow, conversation_grants


def grant(
    tx: Transaction, caller: Caller, session_id: str, new: NewConversationGrant
) -> ConversationGrant:
    """Let a reader see a member's conversations in a session. Safe to repeat."""
    get_session(tx, session_id, lock=True)
    reader_id, member_id = new.reader_id, new.project_member_id
    _require_own_or_all(caller, member_id)
    get_holder(tx, session_id, reader_id)
    get_bound(tx, session_id, member_id)
    if reader_id == member_id:
        raise Invalid("a member needs no grant for its own conversation; name another reader")
    pair = {"session_id": session_id, "reader_id": reader_id, "member_id": member_id}
    if (row := tx.find(conversation_grants.select().filter_by(**pair))) is None:
        made = {"id": new_id("grt"), "granted_by": caller.id, "created_at": now()}
        insert = conversation_grants.insert().values(pair | made)
        row = tx.one(conversation_grants.returning(insert))
        record(tx, session_id, "conversation.grant", member_id, details={"readerId": reader_id})
        tx.notify(session_id)  # The reader's open stream may now show a running turn.
    return _as_grant(row)


def revoke(tx: Transaction, caller: Caller, session_id: str, grant_id: str) -> None:
    get_session(tx, session_id, lock=True)
    own = conversation_grants.delete().filter_by(session_id=session_id, id=grant_id)
    if (row := tx.find(conversation_grants.returning(own))) is None:
        raise RecordNotFound("this session has no such grant; list its grants")
    _require_own_or_all(caller, row.member_id)
    details = {"readerId": row.reader_id}
    record_or_owe(tx, entry(session_id, "conversation.revoke", row.member_id, details=details))
    tx.notify(ACCESS)


def list_grants(tx: Transaction, session_id: str) -> list[ConversationGrant]:
    project_of(tx, session_id)
    own = conversation_grants.select().filter_by(session_id=session_id)
    return list(map(_as_grant, tx.rows(own.order_by(conversation_grants.c.seq))))


def _require_own_or_all(caller: Caller, member_id: str) -> None:
    # What was only granted can't be passed on, or revoking the first grant would end nothing.
    if caller.id != member_id and Permission.OBSERVE not in caller.permissions:
        raise Forbidden("you can share only your own conversation; ask the operator")


def _as_grant(row: ConversationGrantRow) -> ConversationGrant:
    return ConversationGrant(**row._asdict(), project_member_id=row.member_id)
