"""Whoever waits for the database holds up nobody who needn't wait."""

import gc
import logging
import queue
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import pytest
import sqlalchemy as sa

from meshkit_host._base.errors import ConnectionDropped, StoreError
from meshkit_host._base.fibers import as_fiber, off_the_loop
from meshkit_host._store import sqlite, steps
from meshkit_host._store.database import Database
from meshkit_host._store.postgres import backend, server
from meshkit_host._store.scopes import WHOLE_HOST
from meshkit_host._store.tables.audit import audit_chains
from meshkit_host._store.tables.sessions import sessions
from tests import postgres
from tests.host.hosting import PATIENCE, in_process, in_thread, migrated, refusal
from tests.host.store.cutting import relayed
from tests.host.teams import Team
from tests.support import wait_until

pytestmark = pytest.mark.slow

WAITING = """
SELECT mode FROM pg_locks JOIN pg_database ON oid = database
WHERE locktype = 'advisory' AND NOT granted AND datname = current_database()
"""


@contextmanager
def held_open(url, scope):
    """Hold a write as another host would. Gives a function that lists the locks waited for."""
    with closing(Database(url)) as other, other.write(scope) as tx:
        tx.execute(sa.text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        yield lambda: tx.values(sa.text(WAITING))


@pytest.fixture
def patient(monkeypatch):
    """No wait runs out, however slow the machine is."""
    monkeypatch.setattr(backend, "LOCK_SECONDS", 10 * PATIENCE)
    monkeypatch.setattr(sqlite, "_BUSY_SECONDS", 10 * PATIENCE)


@contextmanager
def frozen():
    main = psutil.Process(postgres.shared().pid)
    main.suspend()
    processes = [main, *main.children()]
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def test_a_write_held_open_in_one_project_delays_no_other(home, url, patient):
    with (
        in_thread(home, database=url, lease=3600) as api,
        in_thread(home, database=url, lease=3600) as second,
        ThreadPoolExecutor(20) as pool,
    ):
        held, free = Team(api), Team(api, cwd=str(api.workspace))
        free.add("ada")
        free.say("[[say launched]]")
        siblings = [Team(api, held.project) for _ in range(backend._WRITERS + 2)]
        with held_open(url, held.id) as waiting:
            posts = [pool.submit(team.post, "late") for team in (held.on(second), *siblings)]
            wait_until(lambda: len(waiting()) == 2)
            assert free.say("[[run true]] [[say here]]") == ["here"]
            assert free.on(second).say("[[say there]]") == ["there"]
            api.new_session()
            assert held.messages() == []

            whole_host = pool.submit(api.add_agent, "bob")
            wait_until(lambda: len(waiting()) == 3)
            free.post("even with that in line", generate=False)
            assert not any(future.done() for future in (*posts, whole_host))
        assert all(future.result() for future in (*posts, whole_host))


def test_more_held_projects_than_connections_stop_no_other(home, url, patient, monkeypatch):
    monkeypatch.setattr(backend, "_WRITERS", 2)
    with in_thread(home, database=url, lease=3600) as api, ThreadPoolExecutor() as pool:
        free, *held = (Team(api) for _ in range(4))
        with ExitStack() as holding:
            waiting, *_ = [holding.enter_context(held_open(url, team.id)) for team in held]
            posts = [pool.submit(team.post, "late") for team in held]
            wait_until(lambda: len(waiting()) == 2)
            free.post("meanwhile")
            assert not any(post.done() for post in posts)
        assert all(post.result() for post in posts)


def test_a_host_that_starts_behind_a_held_write_stops_no_other(home, url, patient):
    with (
        in_thread(home, database=url, lease=3600) as api,
        closing(Database(url)) as starting,
        ThreadPoolExecutor() as pool,
    ):
        held, free = Team(api), Team(api)
        with held_open(url, held.id) as waiting:
            migration = pool.submit(starting.migrate)
            wait_until(lambda: waiting() == ["ExclusiveLock"])
            free.post("meanwhile")
            assert not migration.done()
        migration.result()


def test_a_change_to_the_whole_host_has_the_records_to_itself(home, url, patient):
    with in_thread(home, database=url, lease=3600) as api, ThreadPoolExecutor() as pool:
        team = Team(api)
        with held_open(url, WHOLE_HOST) as waiting:
            post = pool.submit(team.post, "late")
            wait_until(lambda: waiting() == ["ShareLock"])
            assert team.messages() == []
        assert post.result()


def test_a_session_is_locked_with_its_project_and_any_name_is_safe(home, url, monkeypatch):
    with in_thread(home, database=url) as api:
        team = Team(api)
        for name in ("a'b", "a%25s", "a%00", "é"):
            reply = api.post(f"/v1/sessions/ses_{name}/messages", json={"text": "x"})
            assert reply.status_code in (400, 404)
    monkeypatch.setattr(backend, "LOCK_SECONDS", 0.1)
    with closing(Database(url)) as database, held_open(url, team.project):
        with pytest.raises(StoreError, match="lock"), database.write(team.id):
            pass
        with database.write("prj_other") as tx:
            tx.lock("a name")


def test_a_host_on_sqlite_answers_while_a_write_waits_for_another_program(
    home, patient, monkeypatch
):
    waits = threading.Event()
    with in_thread(migrated(home), database=None) as api, ThreadPoolExecutor() as pool:
        team = Team(api)
        with closing(sqlite3.connect(home / "records.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            monkeypatch.setattr(sqlite, "off_the_loop", lambda f: (waits.set(), off_the_loop(f))[1])
            post = pool.submit(team.post, "late")
            assert waits.wait(PATIENCE)
            assert api.get("/health").is_success
            assert team.messages() == []
        assert post.result()


def test_whoever_has_seen_one_commit_of_a_step_next_sees_them_all(api, monkeypatch):
    monkeypatch.setattr(steps, "_LONGEST_SECONDS", PATIENCE)
    team, other = Team(api), Team(api)
    committed, go_on, waits = threading.Event(), threading.Event(), queue.SimpleQueue()

    def rename_twice(host):
        wait = host.database.steps.wait
        host.database.steps.wait = lambda scope: waits.put(scope) or wait(scope)
        for title in ("half", "whole"):
            with host.database.write(team.id) as tx:
                tx.execute(sessions.update().filter_by(id=team.id).values(title=title))
            committed.set()
            off_the_loop(go_on.wait)

    with ThreadPoolExecutor() as pool:
        step = pool.submit(api.inside, rename_twice)
        try:
            assert committed.wait(PATIENCE)
            seen = pool.submit(api.ok, "GET", team.path)
            assert waits.get(timeout=PATIENCE) == team.id
            other.post("at once")
        finally:
            go_on.set()
        step.result()
        assert seen.result()["session"]["title"] == "whole"


def test_a_frozen_server_fails_requests_and_the_host_recovers_with_it(home, url, monkeypatch):
    with in_thread(home, database=url, lease=3600) as api, ThreadPoolExecutor(30) as pool:
        team = Team(api)
        issued = api.ok("POST", f"/v1/projects/{team.project}/tokens", {"name": "probe"})
        with monkeypatch.context() as patch, frozen():
            patch.setattr(server, "PATIENCE_SECONDS", 10 * PATIENCE)  # So only its own limit holds.
            for token in (api.token, issued["secret"]):
                reply = api.get("/health", headers={"authorization": f"Bearer {token}"})
                assert refusal(reply) == (503, "STORAGE_FAILED")
            assert api.get("/metrics").is_success
            patch.setattr(server, "PATIENCE_SECONDS", 1)
            send = lambda _: api.post(f"{team.path}/messages", json={"text": "lost"})  # noqa: E731
            assert set(map(refusal, pool.map(send, range(30)))) == {(503, "STORAGE_FAILED")}
        wait_until(lambda: api.get("/health").is_success)
        team.post("kept")
        assert [message["text"] for message in team.messages()] == ["kept"]


@pytest.mark.anyio
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
async def test_a_connection_that_drops_in_a_write_of_many_rows_fails_it_cleanly(url):
    async def write():
        rows = [{"scope": f"doomed{number}", "length": 0, "head": ""} for number in range(3)]
        with database.write() as tx:
            tx.execute(audit_chains.insert(), rows)

    with relayed(url) as cutter, closing(Database(cutter.url)) as database:
        cutter.cut_at(b"doomed", delivered=False)
        with pytest.raises(ConnectionDropped):
            await as_fiber(write())
        gc.collect()
        await as_fiber(write())


def test_sigterm_ends_a_host_whose_server_is_frozen(home, url):
    with in_process(home, "--database", url) as api:
        provider = psutil.Process(api.start().view()["pid"])
        with frozen():
            api.process.send_signal(signal.SIGTERM)
            assert api.process.wait(2 * PATIENCE) == 0
        assert not provider.is_running()
    assert "Traceback" not in api.log.read_text()


def test_a_transaction_that_would_block_the_loop_is_logged_as_an_error(home, caplog):
    def read(host):
        with host.database.read():
            pass

    with in_thread(migrated(home)) as api:
        api.inside(lambda host: host.database.loop.call_soon(read, host))
        wait_until(lambda: "event loop" in caplog.text)
    [record] = [record for record in caplog.records if record.levelno >= logging.ERROR]
    assert "the event loop waits for the records" in record.message
    caplog.clear()
