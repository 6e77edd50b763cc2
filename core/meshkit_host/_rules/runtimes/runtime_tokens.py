"""A runtime's token. It says who acts, and is good for one process of one runtime."""

import hashlib
import secrets
from dataclasses import dataclass

from meshkit.hosting import open_folder
from meshkit_host._base.errors import Forbidden, StateConflict
from meshkit_host._base.permissions import Caller
from meshkit_host._rules.access.deciding import member_as_caller
from meshkit_host._rules.messages.intake import Reach
from meshkit_host._rules.runtimes.launch_plans import Grant
from meshkit_host._rules.teams.bindings import BoundRow, get_bound
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtime_tokens import runtime_tokens
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes


@dataclass(frozen=True, kw_only=True)
class MemberCaller(Caller):
    """A member, as the runtime whose token a request has. Its `id` is the member's."""

    project_id: str
    session_id: str
    runtime_id: str
    epoch: str
    extra: str | None
    reach: Reach


def issue_token(tx: Transaction, row: RuntimeRow, grant: Grant) -> None:
    """Issue the token of the epoch that has just begun, and void the runtime's earlier one."""
    # The prefix lets the audit know one on sight.
    token, file = f"meshkit_runtime_{secrets.token_urlsafe(32)}", grant.token_file
    kept = {"sha256": _digest(token), "reach": grant.reach.model_dump(mode="json")}
    tx.execute(runtime_tokens.delete().filter_by(runtime_id=row.id))
    tx.execute(runtime_tokens.insert().values(runtime_id=row.id, epoch=row.epoch, **kept))
    try:
        with open_folder(file.parent) as folder:
            folder.replace(file.name, f"{token}\n".encode())
    except OSError as exc:
        raise StateConflict(
            f"can't write {file}: {exc.strerror}; remove what is in its way"
        ) from exc


def identify(tx: Transaction, runtime_id: str, token: str) -> MemberCaller:
    row = tx.find(runtimes.select().filter_by(id=runtime_id))
    if row is None or row.member_id is None:
        raise Forbidden(
            "only a member's runtime has these tools; send its id as x-monad-mesh-session-id",
            code="NOT_MANAGED_MESH_AGENT",
        )
    issued = tx.find(runtime_tokens.select().filter_by(sha256=_digest(token)))
    if issued is None or issued.runtime_id != row.id:
        raise Forbidden(
            "this is not the runtime's token; send the one in $MONAD_AGENT_TOKEN_FILE",
            code="INVALID_NATIVE_AGENT_TOKEN",
        )
    member = require_active(tx, row.id, issued.epoch)
    return MemberCaller(
        **vars(member_as_caller(tx, row.session_id, member.id)),
        project_id=member.project_id,
        session_id=row.session_id,
        runtime_id=row.id,
        epoch=issued.epoch,
        extra=row.extra,
        reach=Reach.model_validate(issued.reach),
    )


def require_active(tx: Transaction, runtime_id: str, epoch: str) -> BoundRow:
    """Return the runtime's member, or raise if this epoch of it may no longer act."""
    row = tx.find(runtimes.select().filter_by(id=runtime_id))
    if row is None or row.member_id is None:
        raise not_active()
    member: BoundRow = get_bound(tx, row.session_id, row.member_id)
    if member.runtime_id != row.id and not row.extra:
        raise Forbidden(
            "another runtime has replaced this one; stop working", code="MESH_SESSION_NOT_CURRENT"
        )
    if member.bar or row.state == "terminal" or row.epoch != epoch:
        raise not_active(member.bar)
    return member


def not_active(why: str | None = None) -> Forbidden:
    why = why or "this runtime has ended, and its token with it; stop working"
    return Forbidden(why, code="MESH_SESSION_NOT_ACTIVE")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
