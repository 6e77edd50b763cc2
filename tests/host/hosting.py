"""A real host on a real socket, and a plain HTTP client for it.

`in_thread` is quick. `in_process` runs `meshkit serve`, for signals and for the log.
"""

import asyncio
import functools
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import httpx_sse
import pytest
import sqlalchemy as sa

from meshkit_host import Settings
from meshkit_host._base.fibers import as_fiber
from meshkit_host._server import Server
from meshkit_host._store.database import Database
from tests.core.toy import TOY, script
from tests.forking import Forked
from tests.host.puppet import PUPPET
from tests.postgres import HOMES, name_in, shared
from tests.support import REPOSITORY

PATIENCE = 30


class Api(httpx.Client):
    """The operator's client. Nothing in it comes from meshkit's own."""

    def __init__(self, url, token, workspace):
        headers = {"authorization": f"Bearer {token}"}
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE, verify=False)
        self.url, self.token, self.workspace = url, token, Path(workspace)

    def ok(self, method, path, body=None, **params):
        """The JSON of a reply that must succeed."""
        __tracebackhide__ = True
        reply = self.request(method, path, json=body, params=params or None)
        assert reply.is_success, reply.text
        return reply.json()

    def add_agent(self, name="ada", provider="puppet", settings=(), **profile):
        settings = {"sandbox": "off", **dict(settings)}
        agent = {"name": name, "provider": provider, "adapterSettings": settings, **profile}
        self.ok("PUT", f"/v1/mesh/agents/{name}", {"agent": agent})
        return name

    def new_session(self, **fields):
        return self.ok("POST", "/v1/sessions", {"title": "work", **fields})["sessionId"]

    def try_start(self, agent=None, session=None, **fields):
        body = {
            "transcriptTargetId": session or self.new_session(),
            "agentName": agent or self.add_agent(),
            "workingPath": str(self.workspace),
        }
        return self.post("/v1/mesh/sessions", json=body | fields)

    def start(self, agent=None, session=None, **fields):
        reply = self.try_start(agent, session, **fields)
        assert reply.is_success, reply.text
        started = reply.json()["session"]
        return RuntimeApi(self, started["id"], started["sessionId"])

    @contextmanager
    def events(self, path, last_event_id=None, **params):
        headers = {"last-event-id": last_event_id} if last_event_id else {}
        with httpx_sse.connect_sse(self, "GET", path, params=params, headers=headers) as source:
            assert source.response.status_code == 200, source.response.read()
            yield Events(source)


class Events:
    """An open stream. Iterating gives each event's data, and `last` is the event itself."""

    def __init__(self, source):
        self._events = (event for event in source.iter_sse() if event.data)
        self.last = None

    def __iter__(self):
        return self

    def __next__(self):
        self.last = next(self._events)
        return self.last.json()

    def through(self, wanted):
        """Everything up to the first whose JSON has this text in it."""
        frames = []
        for frame in self:
            frames.append(frame)
            if wanted in self.last.data:
                return frames
        raise AssertionError(f"the stream ended without {wanted!r}")


class RuntimeApi:
    """The routes of one runtime."""

    def __init__(self, api, runtime_id, session):
        self.api, self.id, self.session = api, runtime_id, session
        self.path = f"/v1/mesh/sessions/{runtime_id}"
        self.scope = {"transcriptTargetId": session}

    def on(self, api):
        """The same runtime, through a host that has restarted."""
        return RuntimeApi(api, self.id, self.session)

    def request(self, method, route, body=None, headers=None, **params):
        params = self.scope | params
        return self.api.request(
            method, self.path + route, json=body, params=params, headers=headers
        )

    def get(self, route="", **params):
        return self.api.ok("GET", self.path + route, **self.scope, **params)

    def post(self, route, body=None):
        return self.api.ok("POST", self.path + route, body, **self.scope)

    def events(self, route, last_event_id=None, **params):
        return self.api.events(self.path + route, last_event_id, **self.scope, **params)

    def view(self):
        return self.get()["session"]

    def send(self, *steps):
        return self.post("/input", {"input": script(*steps)})["input"]

    def input(self, sent, **params):
        return self.get(f"/inputs/{sent['id']}", **params)["input"]

    def run(self, *steps):
        """Send a turn, and wait for its end."""
        with self.api.events(f"/v1/sessions/{self.session}/mesh-state/stream") as state:
            sent = self.send(*steps, {"end": "completed"})
            state.through(f'"inputId":"{sent["id"]}","outcome"')
        return self.input(sent)

    def pages(self, view, before=None, limit=100):
        """Each page back from a cursor, newest first."""
        while True:
            page = self.get(
                f"/events/{view}", limit=limit, **({"before": before} if before else {})
            )
            yield page
            if not (before := page.get("nextCursor")):
                return

    def history(self):
        return [event for page in reversed([*self.pages("convenience")]) for event in events(page)]


def events(frames):
    """The upserted events of stream frames, or of a page."""
    frames = frames["frames"] if isinstance(frames, dict) else frames
    operations = (op for frame in frames for op in frame.get("operations", ()))
    return [op["event"] for op in operations if op["op"] == "upsert"]


def said(found):
    return [event["text"] for event in found if event["kind"] == "assistant-message"]


def refusal(reply):
    return reply.status_code, reply.json()["code"]


def sql(home, statement, **values):
    """Run a statement on a host's records, behind its back, and give the rows."""
    with closing(Database(HOMES.url(home) or home / "records.db")) as db, db.write() as tx:
        result = tx.execute(sa.text(statement), values)
        return [tuple(row) for row in result] if result.returns_rows else []


def stored_bytes(home, url):
    """All that the files of a host's databases hold, free space too."""
    if url:
        return shared().stored_bytes(name_in(url))
    # Closing such a file in this process would drop a host's locks on it.
    return subprocess.check_output(["cat", *home.glob("*.db*")])


def require_sqlite(reason):
    if HOMES.enabled:
        pytest.skip(f"only on SQLite: {reason}")


def _client(url, home):
    workspace = home.parent / "workspace"
    workspace.mkdir(exist_ok=True)
    token = os.environ.get("MESHKIT_TOKEN") or (home / "operator.token").read_text("utf-8-sig")
    return Api(url, token.strip(), workspace)


@functools.cache
def _empty_records():
    with tempfile.TemporaryDirectory() as folder:
        with closing(Database(path := Path(folder, "records.db"))) as database:
            database.migrate()
        return path.read_bytes()


def migrated(home):
    """The home, with its tables made already, which is half of a host's start."""
    if not HOMES.enabled and not home.exists():
        home.mkdir(0o700, parents=True)
        (home / "records.db").touch(0o600)
        (home / "records.db").write_bytes(_empty_records())
    return home


@contextmanager
def in_thread(home, *, port=0, **settings):
    """Gives an `Api`. Its `inside(function)` calls that with the `Host`, on the host's loop."""
    # No keepalive comes soon enough to stop a read from timing out.
    quiet = {"drain_timeout": 0, "keepalive_interval": 10 * PATIENCE}
    settings = {"adapters": [PUPPET, TOY], "reserve": 0, **quiet, **settings}
    if "database" not in settings:
        settings["database"] = HOMES.url(home)
    news = queue.SimpleQueue()

    def announce(url):
        news.put((url, asyncio.get_running_loop()))

    def serve():
        try:
            server.run_until_stopped()
        except Exception as exc:
            news.put(exc)

    async def call(function):
        return function(server.app._host)

    server = Server(Settings(home=home, **settings), "127.0.0.1", port, on_ready=announce)
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        if isinstance(started := news.get(timeout=PATIENCE), Exception):
            raise started
        url, loop = started
        with _client(url, home) as api:
            api.home = home
            submit = functools.partial(asyncio.run_coroutine_threadsafe, loop=loop)
            api.inside = lambda function: submit(as_fiber(call(function))).result(PATIENCE)
            yield api
    finally:
        server.should_exit = True
        thread.join(PATIENCE)
    assert not thread.is_alive(), "the host didn't shut down"
    assert news.empty(), news.get()


def serve_command(*arguments):
    return [sys.executable, "-m", "meshkit_host.cli", "serve", "--json", *arguments]


@contextmanager
def in_process(home, *arguments, port=0, wrapper=(), log="host.log", env=()):
    """Gives an `Api`, with the host's `process` and the path of its `log`."""
    offers = home.parent / "plugins" / "puppet-1.dist-info"
    if not offers.exists():  # Another host of this home may be reading it.
        offers.mkdir(parents=True, exist_ok=True)
        (offers / "METADATA").write_text("Name: puppet\nVersion: 1\n")
        (offers / "entry_points.txt").write_text(
            "[meshkit.adapters]\npuppet = tests.host.puppet:hooks"
        )
    path = os.pathsep.join(map(str, (offers.parent, REPOSITORY)))
    environment = os.environ | {"MONAD_HOME": str(home), "PYTHONPATH": path}
    environment = HOMES.environment(home) | environment | dict(env)
    options = ["--port", str(port), *arguments]
    if wrapper or (offers.parent / "sitecustomize.py").exists():
        start = functools.partial(subprocess.Popen, [*wrapper, *serve_command(*options)])
    else:
        start = functools.partial(Forked, ["serve", "--json", *options])
    log = home.parent / log
    reading, writing = os.pipe()
    with (
        os.fdopen(reading, "rb") as output,
        os.fdopen(writing, "wb") as stdout,
        Path(os.devnull).open("rb") as stdin,
        log.open("ab") as errors,
        start(env=environment, stdin=stdin, stdout=stdout, stderr=errors) as host,
    ):
        try:
            stdout.close()
            line = output.readline()
            assert line, log.read_text()
            with _client(json.loads(line)["url"], home) as api:
                api.home, api.process, api.log = home, host, log
                yield api
        finally:
            host.kill()
    if "--database" not in arguments:
        let_leases_run_out(home)


def let_leases_run_out(home):
    """So that the next host finds at once what it would on SQLite."""
    if not HOMES.enabled:
        return
    with closing(Database(HOMES.url(home))) as db, db.write() as tx:
        tx.execute(sa.text("UPDATE hosts SET expires_at = 0"))
