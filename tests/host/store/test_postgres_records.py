"""PostgreSQL keeps SQLite's meaning, and survives what only a server can do."""

import math
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

import meshkit as mk
from meshkit_host._base.errors import OutcomeUnknown, StoreError, kind_of
from meshkit_host._store.database import Database
from meshkit_host._store.postgres import server
from meshkit_host._store.schema import Document
from meshkit_host._store.tables import all_tables
from tests import postgres
from tests.host.cli.commands import meshkit
from tests.host.hosting import in_process, in_thread, refusal, said
from tests.host.puppet import say
from tests.host.store.cutting import relayed
from tests.support import wait_until

things = sa.Table(
    "things",
    sa.MetaData(),
    sa.Column("name", sa.String),
    sa.Column("number", sa.Integer),
    sa.Column("document", Document),
)
NAMES = ["b", "B", "a b", "ab", "_", "É", "é", "", "\0", "a\0", "a\1", "a\1\1", "a\2", "a", None]


def with_things(location):
    database = Database(location)
    with database.backend.migration() as connection:
        things.create(connection, checkfirst=True)
    return closing(database)


def add(database, **values):
    with database.write() as tx:
        tx.execute(things.insert().values(values))


def count(database):
    with database.read() as tx:
        return tx.count(things)


def test_values_are_kept_compared_and_ordered_as_on_sqlite(url, tmp_path):
    name, number, document = things.c
    queries = [
        things.select().order_by(name.nulls_first()),
        things.select().order_by(name.desc().nulls_last()).limit(2**40),
        sa.select(sa.func.max(name), sa.func.sum(number)),
        sa.select(number).where(name == "a\0"),
        sa.select(name).where(name.icontains("B", autoescape=True)).order_by(name),
        sa.select(name).where(name.icontains("É", autoescape=True)),
        sa.select(name).where(name.in_(["\0", "a\1"]), number < 2**62).order_by(number),
        sa.select(number).where(document["on"].as_boolean()).order_by(number),
        *(sa.select(document[key]).order_by(number) for key in ("list", "word", "none")),
    ]
    answers = []
    for location in (url, tmp_path / "records.db"):
        with with_things(location) as database:
            for index, each in enumerate(NAMES):
                hostile = {"on": index % 2 == 0, "text": "\0 \ud800 \\u0000 \udc00 😀"}
                hostile |= {"list": ["a", {"b": index}], "word": "7"}
                add(database, name=each, number=2**40 + index, document=hostile)
            with database.read() as tx:
                answers.append([repr(tx.all(query)) for query in queries])
            add(database, name="nan", document=[math.nan])
            with database.read() as tx:
                assert math.isnan(tx.first(sa.select(document).filter_by(name="nan"))[0][0])
    assert answers[0] == answers[1]


def test_writers_take_turns_and_a_reader_sees_one_moment(url):
    def raise_the_highest(_):
        with closing(Database(url)) as own:
            for _ in range(25):
                with own.write() as tx:
                    tx.execute(things.insert().values(number=tx.count(things)))

    with with_things(url) as database:
        with database.read() as tx, ThreadPoolExecutor(4) as pool:
            assert tx.count(things) == 0
            list(pool.map(raise_the_highest, range(4)))
            assert tx.count(things) == 0
        with database.read() as tx:
            assert sorted(tx.values(sa.select(things.c.number))) == list(range(100))


@pytest.mark.slow
def test_a_frozen_writer_is_cut_off_and_commits_nothing(url):
    with with_things(url) as frozen, closing(Database(url)) as other:
        with pytest.raises(StoreError), frozen.write() as tx:
            tx.execute(things.insert().values(name="frozen"))
            add(other, name="other")
        with frozen.read() as tx:
            assert tx.all(sa.select(things.c.name)) == [("other",)]


def test_a_swallowed_error_is_not_taken_for_a_commit(url):
    with with_things(url) as database, pytest.raises(StoreError), database.write() as tx:
        tx.execute(things.insert().values(name="lost"))
        with pytest.raises(sa.exc.DataError):
            tx.execute(sa.text("SELECT 1 / 0"))


def test_a_commit_that_gets_no_reply_is_reported_as_it_turned_out(url, monkeypatch):
    with relayed(url) as cutter, with_things(cutter.url) as database:
        cutter.cut_at(b"COMMIT", delivered=True)
        add(database, name="made")
        assert (cutter.marker, count(database)) == (None, 1)

        cutter.cut_at(b"COMMIT", delivered=False)
        with pytest.raises(StoreError) as failure:
            add(database, name="not made")
        assert (kind_of(failure.value).retryable, count(database)) == (True, 1)

        monkeypatch.setattr(server, "PATIENCE_SECONDS", 0.2)
        cutter.cut_at(b"COMMIT", delivered=True, stay_down=True)
        with pytest.raises(OutcomeUnknown) as failure:
            add(database, name="made, for all that anyone knows")
        cutter.down = False
        assert (kind_of(failure.value).retryable, count(database)) == (False, 2)


@pytest.mark.slow
def test_hosts_that_start_together_migrate_once(empty_url):
    code = "import sys, meshkit_host._store.database as d; d.Database(sys.argv[1]).migrate()"
    with closing(Database(empty_url)) as database:
        with database.backend.migration():  # Both then wait, and go at the same moment.
            both = [subprocess.Popen([sys.executable, "-c", code, empty_url]) for _ in range(2)]
            waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
            wait_until(lambda: postgres.shared().administer(waiting) == [(2,)], 55)
        assert [process.wait(60) for process in both] == [0, 0]
        with database.read() as tx:
            for table in all_tables().tables.values():
                tx.all(table.select())


def test_a_runtime_carries_on_through_a_crash_of_the_server(home, url):
    with in_thread(home, database=url) as api:
        runtime = api.start()
        runtime.run(say("before\0"))
        postgres.shared().restart("immediate")
        assert runtime.run(say("after"))["outcome"] == "completed"
        assert said(runtime.history()) == ["before\0", "after"]


@pytest.mark.slow
def test_a_host_answers_while_the_server_is_away_and_recovers(home, url, monkeypatch):
    monkeypatch.setattr(server, "PATIENCE_SECONDS", 0.2)
    with in_thread(home, database=url) as api:
        session = api.new_session()
        with postgres.shared().stopped():
            assert refusal(api.get("/v1/sessions")) == (503, "STORAGE_FAILED")
            assert api.get("/health").status_code == 503
            time.sleep(1.5)  # The host's own chores meet the outage too.
        wait_until(lambda: api.get("/health").is_success)
        assert api.ok("GET", "/v1/sessions")["sessions"][0]["id"] == session
        assert api.start().run(say("again"))["outcome"] == "completed"


@pytest.mark.parametrize(
    "wrong",
    [
        "mysql://me:hunter2@localhost/db",
        "host=localhost password=hunter2",
        "postgresql://me:x@hunter2@127.0.0.1/db",
        "postgresql://me:hunter2/x@127.0.0.1/db",
        "postgresql://me:hunter2%zz@127.0.0.1/db",
        "postgresql://me:hunter2@[::1/db",
        "postgresql://me@127.0.0.1/db?password=x&hunter2",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(wrong):
    with pytest.raises(mk.InvalidOption, match="must be like") as failure:
        Database(wrong)
    assert "hunter2" not in "".join(traceback.format_exception(failure.value))


def test_what_stops_a_start_is_named_and_the_password_is_not(url, tmp_path):
    postgres.shared().administer(
        "REVOKE ALL ON SCHEMA public FROM pg_database_owner", postgres.name_in(url)
    )
    for broken, cause in {
        url.replace(postgres.PASSWORD, f"{postgres.PASSWORD}x"): "password authentication failed",
        url.replace("/test_", "/no_test_"): "does not exist",
        url.replace(str(postgres.shared().folder), str(tmp_path)): "No such file",
        url: "permission denied",
    }.items():
        with pytest.raises(StoreError, match=cause) as failure, closing(Database(broken)) as db:
            db.migrate()
        assert postgres.PASSWORD not in "".join(traceback.format_exception(failure.value))


def test_serve_takes_the_url_from_a_variable_and_logs_no_password(home, url, monkeypatch):
    monkeypatch.setenv("MESHKIT_DATABASE", url)
    with in_process(home) as api:
        session = api.new_session()
    assert postgres.shared().administer("SELECT id FROM sessions", postgres.name_in(url)) == [
        (session,)
    ]
    assert postgres.PASSWORD not in api.log.read_text()
    assert not list(home.glob("*.db"))


@pytest.mark.slow
def test_a_missing_driver_is_named_with_its_extra(tmp_path, monkeypatch):
    (tmp_path / "psycopg.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = meshkit("serve", "--database", f"postgresql:///db?host={tmp_path}", code=2)
    assert "meshkit[postgres]" in done.stderr


def test_a_connection_that_ended_in_a_transaction_is_discarded_with_no_error(url, caplog):
    with closing(Database(url)) as database, closing(database.server.connect()) as other:
        ended = database.engine.raw_connection()
        ended.execute("BEGIN")
        other.execute(
            "SELECT pg_terminate_backend(%s, 5000)", [ended.driver_connection.info.backend_pid]
        )
        ended.close()
        with database.read() as tx:
            assert tx.execute(sa.select(1)).scalar() == 1
    assert caplog.records == []
