"""The database itself refuses to change a record."""

from contextlib import ExitStack, closing

import pytest
import sqlalchemy as sa

from meshkit_host._store.database import Database
from tests import postgres

RECORD = "INSERT INTO audit_records VALUES ('host', 1, 'act_1', NULL, 'as it was', 'hash')"
CHANGES = ["UPDATE audit_records SET body = 'forged'", "DELETE FROM audit_records"]


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_record_can_be_added_but_never_changed_or_removed(kind, tmp_path):
    with ExitStack() as held:
        local = kind == "sqlite"
        place = tmp_path / "records.db" if local else held.enter_context(postgres.database())
        database = held.enter_context(closing(Database(place)))
        database.migrate()
        with database.write() as tx:
            tx.execute(sa.text(RECORD))
        for change in CHANGES + ([] if local else ["TRUNCATE audit_records"]):
            with pytest.raises(sa.exc.IntegrityError, match="append-only"), database.write() as tx:
                tx.execute(sa.text(change))
        with database.read() as tx:
            assert tx.all(sa.text("SELECT body FROM audit_records")) == [("as it was",)]
