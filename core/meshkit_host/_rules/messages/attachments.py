"""Keeping attachments. They never change, and go when their session does."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from anyio.to_thread import run_sync

from meshkit.wire import Attachment, new_id, now
from meshkit_host._base.errors import OutcomeUnknown, RecordNotFound, StateConflict
from meshkit_host._base.fibers import off_the_loop
from meshkit_host._rules.messages.intake import File
from meshkit_host._rules.teams.sessions import get_session
from meshkit_host._store import contents
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.attachments import attachments

MEND = "attach the same file again, or copy it from a backup"
_DESCRIPTION = [attachments.c[name] for name in Attachment.model_fields]
_PUBLIC = attachments.c.recipient_id.is_(None)


class StoredFile(NamedTuple):
    """A file whose content is on the disk, and which is ready to `keep`."""

    file: File
    content: contents.Content


@asynccontextmanager
async def storing(
    home: Path, records: str, files: Sequence[File]
) -> AsyncIterator[list[StoredFile]]:
    """Put files on the disk for a block. Those that it doesn't `keep` are removed again."""
    if not files:
        yield []
        return
    added: list[contents.Content] = []

    def add(file: File) -> None:
        added.append(contents.add(home, records, file.pieces))

    with contents.kept(home):
        try:
            for file in files:
                await run_sync(add, file)
            yield list(map(StoredFile, files, added))
        except OutcomeUnknown:
            added.clear()  # Their rows may yet appear.
            raise
        finally:
            off_the_loop(lambda: contents.settle(added))


def keep(
    tx: Transaction,
    session_id: str,
    files: Sequence[StoredFile],
    *,
    publisher: str | None = None,
    recipient: str | None = None,
) -> list[Attachment]:
    """Record files as a session's attachments.

    `publisher` is a member's id, and so is the `recipient` of a direct message.
    """
    if not files:
        return []
    get_session(tx, session_id, lock=True)
    last = sa.select(sa.func.max(attachments.c.position)).filter_by(session_id=session_id)
    kept = []
    for position, (file, content) in enumerate(files, (tx.execute(last).scalar() or 0) + 1):
        insert = attachments.insert().values(
            session_id=session_id,
            id=new_id("att"),
            position=position,
            name=file.name,
            mime=file.mime,
            size=content.size,
            sha256=content.sha256,
            path=file.path,
            project_member_id=publisher,
            recipient_id=recipient,
            created_at=now(),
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


def get_attachment(
    tx: Transaction, session_id: str, attachment_id: str, *, reader: str | None = None
) -> Attachment:
    """Return an attachment.

    `reader` is a member's id, which opens the attachments of its own direct messages too.
    """
    get_session(tx, session_id)
    its_own = (attachments.c.project_member_id == reader) | (attachments.c.recipient_id == reader)
    query = attachments.select().filter_by(session_id=session_id, id=attachment_id)
    if (row := tx.find(query.where(_PUBLIC | its_own if reader else _PUBLIC))) is None:
        raise RecordNotFound("this session has no such attachment; take the id from a message")
    return Attachment(**{name: getattr(row, name) for name in Attachment.model_fields})


async def content_file(home: Path, attachment: Attachment) -> Path:
    """Return the file that has an attachment's content, once that is found to be whole."""
    try:
        return await run_sync(contents.check, home, attachment.sha256)
    except contents.Unusable as exc:
        file = contents.path_of(Path(), attachment.sha256)
        raise StateConflict(
            f"the content of {attachment.name!r}, {file} in the host's home, {exc}; {MEND}",
            code="ATTACHMENT_DAMAGED",
        ) from None


def copy_attachments(tx: Transaction, source_id: str, branch_id: str, ids: Iterable[str]) -> None:
    """Give a branch these attachments. It shares their contents."""
    rest = [column for column in attachments.c if column is not attachments.c.session_id]
    copies = sa.select(sa.literal(branch_id), *rest).where(
        attachments.c.session_id == source_id, attachments.c.id.in_(ids)
    )
    tx.execute(attachments.insert().from_select([attachments.c.session_id, *rest], copies))


def contents_of(tx: Transaction, session_id: str) -> list[str]:
    return tx.values(sa.select(attachments.c.sha256).filter_by(session_id=session_id).distinct())


def contents_in_use(tx: Transaction, digests: Iterable[str]) -> list[str]:
    """Return those of the contents that any attachment has, even a deleted session's."""
    named = sa.select(attachments.c.sha256).where(attachments.c.sha256.in_(digests))
    return tx.values(named.distinct())
