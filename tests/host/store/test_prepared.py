"""A prepared statement does what SQLAlchemy would have done with it, on each database."""

import itertools
from contextlib import closing

import pytest
import sqlalchemy as sa

from meshkit_host._base.errors import ConnectionDropped
from meshkit_host._store.database import Database
from meshkit_host._store.prepared import prepared
from meshkit_host._store.schema import Document
from tests.host.store.cutting import relayed

things = sa.Table(
    "things",
    sa.MetaData(),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("name", sa.String),
    sa.Column("document", Document),
    sa.Column("done", sa.Boolean, default=False),
)
ROWS = [
    {"number": 1, "name": "a\0\1", "document": {"text": "\0 \ud800 😀"}, "done": True},
    {"number": 2**40, "name": "100%s :x ?", "document": "7", "done": False},
    {"number": 2**41, "name": None, "document": None, "done": None},
]


def with_things(location):
    database = Database(location)
    with database.backend.migration() as connection:
        things.create(connection)
    return closing(database)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    on_sqlite = request.param == "sqlite"
    with with_things(tmp_path / "db" if on_sqlite else request.getfixturevalue("url")) as opened:
        with opened.write() as tx:
            tx.insert_all(things, ROWS[:2])
            tx.insert(things, **ROWS[2])
        yield opened


def test_values_are_written_and_read_as_by_sqlalchemy(database):
    named = things.c.name.in_(["a\0\1", "b"]) | (things.c.name == sa.bindparam("name"))
    queries = [things.select().where(named), sa.select(sa.func.sum(things.c.number)).where(named)]
    with database.read() as tx:
        stored = tx.rows(things.select().order_by(things.c.number))
        assert [row._asdict() for row in stored] == ROWS
        for query, row in itertools.product(queries, ROWS):
            given = {"name": row["name"] or ""}
            ours, theirs = tx.rows(prepared(query.where()), **given), tx.rows(query, **given)
            assert repr([one._asdict() for one in ours]) == repr([one._asdict() for one in theirs])


def test_a_computed_value_is_computed_for_each_run(database):
    counted = sa.bindparam("counted", type_=sa.Integer, callable_=itertools.count().__next__)
    query = prepared(sa.select(counted))
    with database.read() as tx:
        assert tx.values(query) < tx.values(query)


def test_a_refused_write_raises_sqlalchemys_error_and_leaves_nothing(database):
    with pytest.raises(sa.exc.IntegrityError), database.write() as tx:
        tx.insert(things, number=4, done=True)
        tx.insert(things, **ROWS[0])
    with database.write() as tx:
        assert tx.count(things) == len(ROWS)
        with pytest.raises(TypeError, match="default"):
            tx.insert(things, number=4)


def test_a_dropped_connection_is_told_apart_and_replaced(url):
    with relayed(url) as cutter, with_things(cutter.url) as database:
        cutter.cut_at(b"doomed", delivered=False)
        with pytest.raises(ConnectionDropped), database.write() as tx:
            tx.insert(things, number=1, name="doomed", done=True)
        with database.write() as tx:
            tx.insert(things, number=1, name="kept", done=True)
