"""Row types: mypy and the database read one declaration."""

import pytest
import sqlalchemy as sa

from meshkit_host._store.schema import typed
from meshkit_host._store.tables.members import MemberRow, members


def test_a_join_must_select_exactly_the_columns_of_its_row_type():
    with pytest.raises(TypeError, match="disagree on rank"):
        typed(MemberRow, sa.select(members, members.c.seq.label("rank")))
