"""Issuing and revoking limited tokens. Only a token's digest is kept."""

import secrets

from meshkit.wire import IssuedToken, NewToken, Token, new_id, now
from meshkit_host._base.clock import shifted
from meshkit_host._base.errors import RecordNotFound, StateConflict
from meshkit_host._base.permissions import Caller, known, require_held
from meshkit_host._rules.access.holders import take_back
from meshkit_host._rules.access.tokens import PREFIX, digest, token_as_caller, unexpired
from meshkit_host._rules.audit.log import record
from meshkit_host._rules.audit.owed import entry, record_or_owe
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.access import TokenRow, tokens

MAX_TOKENS = 1000


def issue(tx: Transaction, caller: Caller, project_id: str, new: NewToken) -> IssuedToken:
    get_project(tx, project_id, lock=True)
    if new.session_id and get_session(tx, new.session_id).project_id != project_id:
        raise RecordNotFound("this project has no such session; list its sessions")
    if tx.count(tokens, tokens.c.project_id == project_id, unexpired(tokens)) >= MAX_TOKENS:
        raise StateConflict(f"a project has at most {MAX_TOKENS} tokens; revoke one first")
    secret = PREFIX + secrets.token_urlsafe(32)
    insert = tokens.insert().values(
        id=new_id("tok"),
        sha256=digest(secret),
        name=new.name,
        project_id=project_id,
        session_id=new.session_id,
        role=new.role,
        without=known(new.without),
        conversations=new.conversations,
        created_at=now(),
        expires_at=new.expires_in and shifted(now(), new.expires_in),
    )
    row = tx.one(tokens.returning(insert))
    require_held(caller, token_as_caller(row).permissions)
    token = _as_token(row)
    record(tx, project_id, "token.issue", token.id, details=token.model_dump())
    return IssuedToken(token=token, secret=secret)


def revoke(tx: Transaction, project_id: str, token_id: str) -> None:
    get_project(tx, project_id, lock=True)
    if not tx.execute(tokens.delete().filter_by(project_id=project_id, id=token_id)).rowcount:
        raise RecordNotFound("this project has no such token; list its tokens")
    take_back(tx, token_id)
    record_or_owe(tx, entry(project_id, "token.revoke", token_id))


def list_tokens(tx: Transaction, project_id: str) -> list[Token]:
    """List a project's tokens that haven't expired, oldest first."""
    get_project(tx, project_id)
    own = tokens.select().filter_by(project_id=project_id).where(unexpired(tokens))
    return list(map(_as_token, tx.rows(own.order_by(tokens.c.seq))))


def _as_token(row: TokenRow) -> Token:
    return Token(**row._asdict(), permissions=sorted(token_as_caller(row).permissions))
