"""A real PostgreSQL server for this test process, on a Unix socket in a temporary folder.

`shared().new_database()` gives the URL of a fresh database with the host's tables in it.
"""

import atexit
import functools
import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.support import require

PASSWORD = "open-sesame-1f3a"
# Without fsync a crash of the server still loses nothing: only one of the machine would.
_CONFIGURATION = """
listen_addresses = ''
unix_socket_directories = '{folder}'
fsync = off
full_page_writes = off
autovacuum = off
shared_buffers = 32MB
dynamic_shared_memory_type = mmap
max_connections = 200
"""
# Its input ends when this process does, however that ends.
_WATCHDOG = 'read _; "$0" stop -s -m immediate -D "$1/data" 2>/dev/null; rm -rf "$1"'


def _programs():
    debian = sorted(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda p: float(p.parts[4])
    )
    initdb = debian[-1] if debian else shutil.which("initdb")
    require(initdb, "PostgreSQL is not installed")
    return Path(initdb).resolve().parent


def name_in(url):
    return urlsplit(url).path.lstrip("/")


class Postgres:
    def __init__(self, *, disk_mib=None):
        """With `disk_mib`, its data is on a file system of that size, which is at `disk`."""
        self._programs = _programs()
        # PostgreSQL refuses to run as root.
        user = {"user": "postgres", "group": "postgres", "extra_groups": []}
        self._how = {"cwd": "/", "start_new_session": True, **(user if os.geteuid() == 0 else {})}
        # Not under TMPDIR, which that user may not reach and may be too long for a socket's path.
        self.folder = Path(tempfile.mkdtemp(prefix="meshkit-postgres-", dir="/tmp"))
        self.socket, self.log = self.folder / ".s.PGSQL.5432", self.folder / "log"
        self._data = self.folder / "data"
        self._numbers = itertools.count(1)
        self._has_template = False
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
        watchdog = ["sh", "-c", _WATCHDOG, self._programs / "pg_ctl", self.folder]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._watchdog = subprocess.Popen(watchdog, **pipes, **self._how)
        small = self._mount_disk(disk_mib) if disk_mib else []
        # A language's collation, as most servers have, so that nothing relies on byte order.
        locale = ["--locale=C", "--locale-provider=icu", "--icu-locale=en-US", "--encoding=UTF8"]
        self._run("initdb", "--no-sync", "--auth=trust", "--username=postgres", *locale, *small)
        with (self._data / "postgresql.conf").open("a") as configuration:
            configuration.write(_CONFIGURATION.format(folder=self.folder))
        rules = "local all postgres trust\nlocal all all password\n"
        (self._data / "pg_hba.conf").write_text(rules)
        self.start()
        self.administer(f"CREATE ROLE meshkit LOGIN PASSWORD '{PASSWORD}'")

    def url(self, name):
        """For a role that owns the database, and has no other privilege."""
        return f"postgresql://meshkit:{PASSWORD}@/{name}?host={self.folder}"

    def new_database(self, *, migrated=True):
        name = f"test_{next(self._numbers)}"
        template = self._template() if migrated else "template0"
        self.administer(f"CREATE DATABASE {name} OWNER meshkit TEMPLATE {template}")
        return self.url(name)

    def drop(self, url):
        self.administer(f"DROP DATABASE {name_in(url)} WITH (FORCE)")

    def administer(self, statement, database="postgres"):
        """Run a statement as the superuser, and give its rows."""
        import psycopg

        place = {"host": str(self.folder), "user": "postgres", "dbname": database}
        with psycopg.connect(autocommit=True, **place) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.log)

    @property
    def pid(self):
        return int((self._data / "postmaster.pid").read_text().split()[0])

    def is_running(self):
        command = [self._programs / "pg_ctl", "status", "--pgdata", self._data]
        return subprocess.run(command, capture_output=True, env={}, **self._how).returncode == 0

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    @contextmanager
    def stopped(self, mode="fast"):
        self.stop(mode)
        try:
            yield
        finally:
            self.start()

    def close(self):
        self._watchdog.communicate()

    def stored_bytes(self, name):
        """The content of a database's files, once all its changes have reached them."""
        self.administer("CHECKPOINT")
        [(oid,)] = self.administer(f"SELECT oid FROM pg_database WHERE datname = '{name}'")
        return b"".join(file.read_bytes() for file in (self._data / "base" / str(oid)).iterdir())

    def _mount_disk(self, mib):
        """In a mount namespace that lasts as long as the watchdog. Gives options for initdb."""
        mount = f'mkdir "$0" && mount -t tmpfs -o size={mib}m tmpfs "$0" && mkdir "$0/data"'
        script = f'{mount} && : > "$0/filler" && echo mounted && read _'
        command = ["unshare", "-Urm", "sh", "-c", script, self.folder / "disk"]
        pipes = {"stdin": self._watchdog.stdout, "stdout": subprocess.PIPE}
        self._mounter = subprocess.Popen(command, **pipes, **self._how)
        with self._mounter.stdout as output:
            require(output.readline(), "no tmpfs can be mounted here")
        self.disk = Path(f"/proc/{self._mounter.pid}/root{self.folder}/disk")
        self._data.symlink_to(self.disk / "data")
        return ["--wal-segsize=1"]

    def _template(self):
        from meshkit_host._store.database import Database
        from meshkit_host._store.postgres.journal import PostgresJournal

        if not self._has_template:
            self.administer("CREATE DATABASE migrated OWNER meshkit")
            with closing(Database(self.url("migrated"))) as database:
                database.migrate()
                PostgresJournal(database.server).close()
            self._has_template = True
        return "migrated"

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata", self._data, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env={}, **self._how)
        assert done.returncode == 0, done.stderr + (
            self.log.read_text() if self.log.exists() else ""
        )


@functools.cache
def shared():
    """This process's server. Its tests run one at a time, so any of them may restart it."""
    server = Postgres()
    atexit.register(server.close)
    return server


@contextmanager
def database(*, migrated=True):
    """The URL of a fresh database, which is dropped afterwards."""
    url = shared().new_database(migrated=migrated)
    try:
        yield url
    finally:
        shared().drop(url)


class Homes:
    """With `pytest --database=postgresql`, the database that goes with each host's home."""

    def __init__(self):
        self.enabled = False
        self._urls = {}

    def url(self, home):
        """None when the home's own files serve."""
        if self.enabled and home not in self._urls:
            self._urls[home] = shared().new_database()
        return self._urls.get(home)

    def environment(self, home):
        return {"MESHKIT_DATABASE": url} if (url := self.url(home)) else {}

    @contextmanager
    def dropping_new_ones(self):
        before = set(self._urls)
        yield
        for home in self._urls.keys() - before:
            shared().drop(self._urls.pop(home))


HOMES = Homes()
