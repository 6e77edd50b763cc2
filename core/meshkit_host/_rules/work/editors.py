"""Who changes the work records, and where."""

from dataclasses import dataclass

import sqlalchemy as sa

from meshkit.wire import Author, OriginHint
from meshkit_host._base.errors import Forbidden, Invalid
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._rules.access.deciding import member_as_caller
from meshkit_host._rules.teams.bindings import BOUND
from meshkit_host._rules.teams.origin import require_authority, stamp
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import (
    PRESENT,
    get_session,
    require_open,
    require_open_project,
)
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.sessions import sessions

_MEMBERS_SOURCE = stamp("http", OriginHint(surface="automation", client="managed-agent"))
HOST_AUTHOR = Author(source=stamp("http", OriginHint(surface="automation", client="host")))


@dataclass(frozen=True)
class Editor:
    caller: Caller
    author: Author
    project_id: str | None
    session_id: str | None
    """None for the project's own records."""

    @property
    def scope(self) -> str:
        """Whose audit its changes go into."""
        scope = self.session_id or self.project_id
        assert scope is not None
        return scope

    @property
    def place(self) -> dict[str, str | None]:
        if self.project_id is None:
            raise Invalid("only a project's session has missions and decisions; adopt this one")
        return {"project_id": self.project_id, "session_id": self.session_id}

    def may(self, permission: Permission) -> bool:
        return permission in self.caller.permissions

    def require(self, permission: Permission, deed: str, remedy: str = "") -> None:
        if not self.may(permission):
            whom = "an owner" if permission is Permission.APPROVE_WORK else "a coordinator"
            raise Forbidden(f"to {deed} you need {permission}; {remedy or f'ask {whom}'}")


def in_session(
    tx: Transaction,
    caller: Caller,
    session_id: str,
    hint: OriginHint | None = None,
    *,
    answering: bool = False,
) -> Editor:
    """Return the caller as an editor of a session's work.

    Editors of a project take turns, since dependencies and pauses cross its sessions.

    An answer is like an approval, and a member's tools are no transport, so neither needs a
    transport's authority.
    """
    project_id = get_session(tx, session_id).project_id
    if project_id:
        get_project(tx, project_id, lock=True)
    session = get_session(tx, session_id, lock=True)
    require_open(tx, session_id)
    if not (answering or is_member(caller)):
        require_authority(session, caller.transport)
    return Editor(caller, author_of(caller, hint), project_id, session_id)


def in_project(tx: Transaction, caller: Caller, project_id: str) -> Editor:
    require_open_project(get_project(tx, project_id, lock=True))
    return Editor(caller, author_of(caller), project_id, None)


def author_of(caller: Caller, hint: OriginHint | None = None) -> Author:
    if is_member(caller):
        return Author(source=_MEMBERS_SOURCE, project_member_id=caller.id)
    return Author(source=stamp(caller.transport, hint))


def is_member(caller: Caller) -> bool:
    return caller.id.startswith("pmem_")


def may_read(tx: Transaction, caller: Caller, session_id: str) -> bool:
    """Return whether the caller may read a session's work.

    A member reads the work of each session that it takes part in.
    """
    place = caller.place
    near = [sessions.c.project_id == place.project_id] if place else []
    if not tx.count(sessions, sessions.c.id == session_id, PRESENT, *near):
        return False
    if place is None or place.session_id in (None, session_id):
        return True
    own = sa.and_(bindings.c.session_id == session_id, bindings.c.member_id == caller.id)
    if tx.find(BOUND.where(own)) is None:
        return False
    return Permission.READ_SESSION in member_as_caller(tx, session_id, caller.id).permissions
