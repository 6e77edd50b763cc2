"""Backup, restore and the move, within and between both databases."""

import os
import sqlite3
import stat
import threading
from contextlib import ExitStack, closing

import pytest
import sqlalchemy as sa

import meshkit as mk
from meshkit_host import Settings
from meshkit_host._base.errors import StoreError
from meshkit_host._operations.backups import back_up, restore
from meshkit_host._operations.moving import move
from meshkit_host._store.database import Database, revision_of
from meshkit_host._store.postgres.journal import PostgresJournal
from meshkit_host._store.tables import all_tables
from tests import postgres
from tests.host.cli.commands import meshkit
from tests.host.hosting import in_thread, said
from tests.host.puppet import say
from tests.host.teams import Team
from tests.support import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def place(tmp_path):
    """Makes the settings of a new home, on either database."""
    with ExitStack() as held:

        def make(name, kind="sqlite"):
            url = (
                held.enter_context(postgres.database(migrated=False)) if kind != "sqlite" else None
            )
            return Settings(home=tmp_path / name, database=url)

        yield make


def host_on(settings):
    return in_thread(settings.home, database=settings.database)


def work(api):
    team = Team(api)
    team.add("ada")
    assert team.say("[[say Hello]] \0")[-1] == "Hello"
    runtime = api.start(api.add_agent("solo"))
    runtime.run(say("before\0"))
    return team, runtime


def carry_on(api, team, runtime, head):
    verdict = api.ok("GET", f"{team.path}/audit/verify", anchor=head)
    assert (verdict["intact"], verdict["problems"]) == (True, [])
    assert team.on(api).messages()[0]["text"] == "[[say Hello]] \0"
    assert team.on(api).say("[[say Again]]")[-1] == "Again"
    runtime.on(api).post("/resume")
    runtime.on(api).run(say("after"))
    assert said(runtime.on(api).history()) == ["before\0", "after"]


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_work_carries_on_from_a_backup_of_a_running_host(place, tmp_path, kind):
    old = place("home", kind)
    with host_on(old) as api:
        team, runtime = work(api)
        head, token = api.ok("GET", f"{team.path}/audit/verify")["head"], api.token
        back_up(old, tmp_path / "backup")
        team.post("This came too late")
    old.home.rename(tmp_path / "lost")
    restore(new := place("home", kind), tmp_path / "backup")
    with host_on(new) as api:
        assert api.token == token
        assert not [each for each in team.on(api).messages() if "too late" in each["text"]]
        carry_on(api, team, runtime, head)


def test_work_carries_on_after_the_move(place, empty_url, monkeypatch):
    old = place("home")
    with host_on(old) as api:
        team, runtime = work(api)
        head = api.ok("GET", f"{team.path}/audit/verify")["head"]
        with pytest.raises(mk.LaunchError, match="host is running"):
            move(old.home, empty_url)
    monkeypatch.setenv("MONAD_HOME", str(old.home))
    assert "Moved" in meshkit("move", "--database", empty_url).stdout
    with pytest.raises(mk.InvalidOption, match="have moved to PostgreSQL"), host_on(old):
        pass
    with in_thread(old.home, database=empty_url) as api:
        carry_on(api, team, runtime, head)
    with (
        closing(Database(empty_url)) as database,
        pytest.raises(sa.exc.IntegrityError, match="append-only"),
        database.write() as tx,
    ):
        tx.execute(sa.text("DELETE FROM audit_records"))


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_backup_is_of_one_moment_while_the_host_writes(place, tmp_path, kind):
    settings, stop, turns = place("home", kind), threading.Event(), []

    def keep_talking():
        while not stop.is_set():
            turns.append(runtime.run(say(f"word {len(turns)}")))

    with host_on(settings) as api:
        runtime = api.start()
        (talker := threading.Thread(target=keep_talking)).start()
        try:
            for number in range(3):
                wait_until(lambda before=len(turns): len(turns) > before)  # noqa: B008
                back_up(settings, tmp_path / f"backup-{number}")
        finally:
            stop.set()
            talker.join()
    for folder in tmp_path.glob("backup-*"):
        [(ended,)] = query(folder / "records.db", "SELECT count(outcome) FROM inputs")
        ends = """SELECT count(*) FROM events WHERE CAST(body AS TEXT) LIKE '%"turn-end"%'"""
        [(journaled,)] = query(folder / "journal.db", ends)
        # The journal has a turn's end just before the records do.
        assert 0 < ended <= journaled <= ended + 1


def query(file, statement):
    with closing(sqlite3.connect(file)) as db, db:
        return db.execute(statement).fetchall()


def test_every_column_of_every_table_goes_to_postgresql_and_back(place, tmp_path):
    samples = {
        sa.Boolean: True,
        sa.Integer: 2**40,
        sa.Float: 0.1,
        sa.JSON: {"text": "\0\ud800", "none": None},
        sa.LargeBinary: b"\0\xff",
        sa.String: "é\0\1",
    }

    def sample(column):
        return next(value for kind, value in samples.items() if isinstance(column.type, kind))

    tables = [table for table in all_tables().sorted_tables if table.name != "hosts"]
    with host_on(first := place("first")):
        pass
    with closing(Database(first.home / "records.db")) as database, database.write() as tx:
        for table in tables:
            tx.execute(table.insert().values({column: sample(column) for column in table.c}))
    back_up(first, tmp_path / "out")
    restore(second := place("second", "postgresql"), tmp_path / "out")
    back_up(second, tmp_path / "back")
    for table in tables:
        rows = [
            sorted(map(repr, query(folder / "records.db", f"SELECT * FROM {table.name}")))
            for folder in (first.home, tmp_path / "back")
        ]
        assert rows[0] == rows[1] != []


def test_old_records_are_copied_as_they_are_and_upgraded_later(place, tmp_path):
    old = place("old", "postgresql")
    old.home.mkdir()
    with closing(Database(old.database)) as database:
        with database.backend.migration() as connection:
            database.upgrade(connection, "0003")
        PostgresJournal(database.server).close()
    back_up(old, tmp_path / "backup")
    restore(new := place("new", "postgresql"), tmp_path / "backup")
    with closing(Database(new.database)) as database, database.engine.connect() as connection:
        assert revision_of(connection) == "0003"
    with host_on(new) as api:
        assert api.new_session()


@pytest.fixture
def backup(place, tmp_path):
    with host_on(settings := place("home")) as api:
        api.new_session()
    back_up(settings, tmp_path / "backup")
    return tmp_path / "backup"


def test_nothing_is_overwritten(place, backup, url, tmp_path):
    used = place("home")
    before = (used.home / "records.db").read_bytes()
    for refused, cause in [
        (lambda: back_up(used, backup), "exists"),
        (lambda: back_up(used, used.home / "inner"), "inside the home"),
        (lambda: restore(used, backup), "isn't empty"),
        (lambda: restore(Settings(home=tmp_path / "new", database=url), backup), "tables already"),
        (lambda: move(used.home, url), "tables already"),
    ]:
        with pytest.raises(mk.InvalidOption, match=cause):
            refused()
    assert (used.home / "records.db").read_bytes() == before
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["host.lock"]


def test_a_damaged_backup_is_refused(place, backup):
    (backup / "home" / "operator.token").unlink()
    with pytest.raises(StoreError, match="files in"):
        restore(place("new"), backup)
    query(backup / "records.db", "DELETE FROM sessions")
    with pytest.raises(StoreError, match=r"records\.db has changed"):
        restore(place("new"), backup)
    with pytest.raises(mk.InvalidOption, match="no backup"):
        restore(place("new"), backup / "home")


def test_a_move_that_fails_leaves_both_sides_as_they_were(place, backup, empty_url):
    home = place("home").home
    query(home / "records.db", "DELETE FROM sessions")  # Its events are now orphans.
    with pytest.raises(StoreError, match="foreign key"):
        move(home, empty_url)
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    assert postgres.shared().administer(tables, postgres.name_in(empty_url)) == []
    assert (home / "records.db").exists()


def test_files_keep_their_modes_and_no_link_is_followed(place, backup, tmp_path, monkeypatch):
    scope = place("home").home / "workplace"
    scope.mkdir()
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "secret").touch()
    (scope / "link").symlink_to(tmp_path / "outside")
    (scope / os.fsdecode(b"run\xff")).write_text("#!/bin/sh")
    (scope / os.fsdecode(b"run\xff")).chmod(0o4750)
    os.mkfifo(scope / "pipe")
    monkeypatch.setenv("MONAD_HOME", str(scope.parent))
    meshkit("backup", tmp_path / "second")
    monkeypatch.setenv("MONAD_HOME", str(tmp_path / "new"))
    assert "The home was" in meshkit("restore", tmp_path / "second").stderr
    link, script = sorted((tmp_path / "new" / "workplace").iterdir())
    assert link.readlink() == tmp_path / "outside"
    assert (script.read_text(), stat.S_IMODE(script.stat().st_mode)) == ("#!/bin/sh", 0o750)
    for folder in (tmp_path / "second", tmp_path / "new"):
        assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.glob("*.*")))
