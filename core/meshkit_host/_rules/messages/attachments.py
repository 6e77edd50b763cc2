"""Keeping attachments. They never change, and go when their session does."""

import hashlib
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from meshkit.wire import Attachment, new_id, now
from meshkit_host._base.errors import RecordNotFound
from meshkit_host._rules.messages.intake import File
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.attachments import attachments

_DESCRIPTION = [attachments.c[name] for name in Attachment.model_fields]
_PUBLIC = attachments.c.recipient_id.is_(None)


def keep(
    tx: Transaction,
    session_id: str,
    files: Sequence[File],
    *,
    publisher: str | None = None,
    recipient: str | None = None,
) -> list[Attachment]:
    """Store files as a session's attachments.

    `publisher` is a member's id, and so is the `recipient` of a direct message.
    """
    if not files:
        return []
    get_session(tx, session_id, lock=True)
    last = sa.select(sa.func.max(attachments.c.position)).filter_by(session_id=session_id)
    kept = []
    for position, file in enumerate(files, (tx.execute(last).scalar() or 0) + 1):
        insert = attachments.insert().values(
            session_id=session_id,
            id=new_id("att"),
            position=position,
            name=file.name,
            mime=file.mime,
            size=len(file.content),
            sha256=hashlib.sha256(file.content).hexdigest(),
            path=file.path,
            project_member_id=publisher,
            recipient_id=recipient,
            created_at=now(),
            content=file.content,
        )
        kept.append(Attachment(**tx.execute(insert.returning(*_DESCRIPTION)).one()._asdict()))
    return kept


def list_attachments(
    tx: Transaction,
    session_id: str,
    *,
    name: str | None = None,
    publisher: str | None = None,
    limit: int = 50,
) -> list[Attachment]:
    """List the attachments of the session's messages, newest first."""
    get_session(tx, session_id)
    wanted = {"session_id": session_id, "name": name, "project_member_id": publisher}
    query = sa.select(*_DESCRIPTION).where(_PUBLIC).order_by(attachments.c.position.desc())
    query = query.filter_by(**{key: value for key, value in wanted.items() if value is not None})
    return [Attachment(**row) for row in tx.execute(query.limit(limit)).mappings()]


def get_file(
    tx: Transaction, session_id: str, attachment_id: str, *, reader: str | None = None
) -> File:
    """Return an attachment with its content.

    `reader` is a member's id, which opens the attachments of its own direct messages too.
    """
    get_session(tx, session_id)
    its_own = (attachments.c.project_member_id == reader) | (attachments.c.recipient_id == reader)
    query = attachments.select().filter_by(session_id=session_id, id=attachment_id)
    if (row := tx.find(query.where(_PUBLIC | its_own if reader else _PUBLIC))) is None:
        raise RecordNotFound("this session has no such attachment; take the id from a message")
    return File(row.name, row.mime, row.content, row.path)


def copy_attachments(tx: Transaction, source_id: str, branch_id: str, ids: Iterable[str]) -> None:
    rest = [column for column in attachments.c if column is not attachments.c.session_id]
    copies = sa.select(sa.literal(branch_id), *rest).where(attachments.c.session_id == source_id)
    for attachment_id in ids:
        copy = copies.where(attachments.c.id == attachment_id)
        tx.execute(attachments.insert().from_select([attachments.c.session_id, *rest], copy))
