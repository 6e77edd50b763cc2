"""Those who can be granted something in a session: its members, and the tokens that reach it."""

from collections.abc import Iterable

import sqlalchemy as sa

from meshkit.wire import now
from meshkit_host._base.errors import RecordNotFound
from meshkit_host._base.permissions import Caller
from meshkit_host._rules.access.deciding import ACCESS, member_as_caller
from meshkit_host._rules.access.tokens import find_token
from meshkit_host._rules.teams.bindings import project_of
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.access import conversation_grants, tokens
from meshkit_host._store.tables.grants import access_requests, delegations
from meshkit_host._store.tables.members import members

_IDS: sa.BindParameter[list[str]] = sa.bindparam("ids", expanding=True)
_NAMES = sa.union_all(
    sa.select(*members.c["id", "display_name"]).where(members.c.id.in_(_IDS)),
    sa.select(*tokens.c["id", "name"]).where(tokens.c.id.in_(_IDS)),
)


def get_holder(tx: Transaction, session_id: str, holder_id: str) -> Caller:
    """Return a member or a token as a caller, with the permissions that it has now."""
    project_id = project_of(tx, session_id)
    if not holder_id.startswith("tok_"):
        return member_as_caller(tx, session_id, holder_id)
    token = find_token(tx, id=holder_id, project_id=project_id)
    if not (token and token.place and token.place.session_id in (None, session_id)):
        raise RecordNotFound("no such token reaches this session; list the project's tokens")
    return token


def name_of(tx: Transaction, holder_id: str) -> str:
    return names_of(tx, [holder_id])[holder_id]


def names_of(tx: Transaction, holder_ids: Iterable[str]) -> dict[str, str]:
    """Return the name of each member or token. Anybody else goes by their id."""
    names = {one: one for one in holder_ids}
    found = tx.all(_NAMES, ids=list(names)) if names else []
    return names | {one: name for one, name in found if name}


def take_back(tx: Transaction, holder_id: str, *, session_id: str | None = None) -> None:
    """End its delegations, its conversation grants and its requests, so that none comes back."""
    where = {"session_id": session_id} if session_id else {}
    tx.execute(delegations.delete().filter_by(holder_id=holder_id, **where))
    tx.execute(conversation_grants.delete().filter_by(reader_id=holder_id, **where))
    waiting = access_requests.update().filter_by(requester_id=holder_id, state="pending", **where)
    answer = {"answered_by": "host", "answered_at": now(), "reason": "the requester has gone"}
    tx.execute(waiting.values(state="denied", **answer))
    tx.notify(ACCESS)
