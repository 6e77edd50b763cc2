"""From a limited token to its caller."""

import hashlib

import sqlalchemy as sa

from meshkit.wire import now
from meshkit_host._base.permissions import Caller, Permission, Place
from meshkit_host._base.roles import permitted
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.access import TokenRow, tokens

PREFIX = "meshkit_"


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def unexpired(table: sa.Table) -> sa.ColumnElement[bool]:
    return table.c.expires_at.is_(None) | (table.c.expires_at > now())


def find_token(tx: Transaction, **columns: str) -> Caller | None:
    token = tx.find(tokens.select().filter_by(**columns).where(unexpired(tokens)))
    return token_as_caller(token) if token else None


def token_as_caller(token: TokenRow) -> Caller:
    held = permitted(token.role, without=token.without)
    if token.conversations:
        held |= {Permission.OBSERVE}
    place = Place(token.project_id, token.session_id)
    return Caller(token.id, held, "http", place=place, role=token.role)
