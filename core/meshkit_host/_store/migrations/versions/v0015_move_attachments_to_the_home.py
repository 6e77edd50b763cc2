"""Move attachments' contents out of the records, to one file in the home for each.

The files are on the disk before the column goes, so an attempt that is cut off can be repeated.
"""

from pathlib import Path

import sqlalchemy as sa
from alembic import context, op

from meshkit_host._base.errors import StoreError
from meshkit_host._base.home import flush

revision = "0015"
down_revision = "0014"

_NEXT = sa.text("SELECT sha256, content FROM attachments WHERE sha256 > :last ORDER BY 1 LIMIT 1")


def upgrade() -> None:
    op.create_index("ix_attachments_sha256", "attachments", ["sha256"])
    if op.get_bind().scalar(sa.text("SELECT count(*) FROM attachments")):
        folder = context.config.attributes["home"] / "attachments"
        try:
            _write_files(op.get_bind(), folder)
        except OSError as exc:
            raise StoreError(
                f"can't move the attachments from the records to {folder}: {exc.strerror}; "
                "make room for them there, and start again"
            ) from exc
        op.execute("UPDATE key_checks SET erased = false")  # So the files are rewritten, smaller.
    with op.batch_alter_table("attachments") as table:
        table.drop_column("content")


def _write_files(records: sa.Connection, folder: Path) -> None:
    if records.dialect.name == "postgresql":  # The disk may be slow.
        records.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    folder.mkdir(mode=0o700, exist_ok=True)
    last = ""
    while row := records.execute(_NEXT, {"last": last}).first():
        last, content = row
        (file := folder / last).touch(mode=0o600)
        file.write_bytes(content)
        flush(file)
    flush(folder)
    flush(folder.parent)
