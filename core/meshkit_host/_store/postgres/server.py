"""Reaching the server: its URL, a connection's time limits, and waiting out a restart."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.waiting import Ready

from meshkit import InvalidOption
from meshkit_host._base.fibers import Pause, in_fiber, off_the_loop, pause

T = TypeVar("T")

FROZEN_SECONDS = 5
"""How long a writer may say nothing before the server ends its connection and frees its locks."""
PATIENCE_SECONDS = 10.0
"""How long work waits for a server that is away or silent. After that it fails at once."""
LOCK_SECONDS = 3 * FROZEN_SECONDS
"""How long a write waits for others."""

CLOCK = "date_part('epoch', clock_timestamp())"

_RETRY_SECONDS = 0.1
_TICK_SECONDS = 0.25
_LONGEST_STATEMENT_SECONDS = 60
_SILENT = "the server doesn't answer"
# The URL may override these.
_DEFAULTS = {
    "application_name": "meshkit",
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
_SESSION = f"""
SET default_transaction_isolation = 'read committed';
SET idle_in_transaction_session_timeout = '60s';
SET lock_timeout = '{LOCK_SECONDS}s';
SET tcp_user_timeout = '{FROZEN_SECONDS}s';
SET standard_conforming_strings = on;
SET client_min_messages = error;
SET jit = off
"""
BEGIN_WRITING = f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s'"
BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"


class Lost(psycopg.OperationalError):
    """A connection broke or couldn't be made, so a new one may do better."""


class Connection(psycopg.Connection[Any]):
    """A connection that, in a fiber, pauses for each reply, and never for ever."""

    server: "PostgresServer"

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        if not in_fiber():
            return super().wait(gen, *arguments, **options)
        try:
            self._give_up_if(self.server.silent)
            wanted = next(gen)
            while True:
                wanted = gen.send(self._pause_until_ready(wanted))
        except StopIteration as stop:
            return stop.value
        finally:
            with suppress(psycopg.Error):  # Cut off in a pipeline, it tries to tidy up in vain.
                gen.close()

    def _pause_until_ready(self, wanted: int) -> Ready:
        waited = 0.0
        while not (ready := _watch(self.pgconn.socket, wanted, _TICK_SECONDS)):
            waited += _TICK_SECONDS
            self.server.unheard_for(_TICK_SECONDS)
            self._give_up_if(self.server.silent or waited > _LONGEST_STATEMENT_SECONDS)
        if ready == Ready.R:
            self.server.heard()
        return ready

    def _give_up_if(self, hopeless: bool) -> None:
        if hopeless:
            self.pgconn.finish()
            raise psycopg.OperationalError(_SILENT)


def _watch(socket: int, wanted: int, seconds: float) -> Ready | None:
    loop = asyncio.get_running_loop()
    outcome = Pause[Ready | None]()

    def settle(ready: Ready | None) -> None:
        timer.cancel()
        loop.remove_reader(socket)
        loop.remove_writer(socket)
        if not outcome.done():
            outcome.set_result(ready)

    timer = loop.call_later(seconds, settle, None)
    if wanted & Ready.R:
        loop.add_reader(socket, settle, Ready.R)
    if wanted & Ready.W:
        loop.add_writer(socket, settle, Ready.W)
    return outcome.wait()


class PostgresServer:
    """One database on a server. Its `name` is safe to show."""

    def __init__(self, url: str) -> None:
        self._options = _parse(url)
        self.password: str | None = self._options.get("password")
        place = ":".join(filter(None, map(self._options.get, ("host", "port"))))
        database = self._options.get("dbname", "of the user")
        self.name = f"the PostgreSQL database {database} at {place or 'the default socket'}"
        self.host_id: str | None = None
        """The host that connects. Its connections bear its id, and its lease fences them."""
        self._reached = False
        self._lost_at: float | None = None
        self._silence = self._counted_until = 0.0

    @property
    def silent(self) -> bool:
        """Whether it has answered nobody for too long. The lease's thread goes on asking."""
        return self._silence > PATIENCE_SECONDS

    def heard(self) -> None:
        self._silence = 0.0

    def unheard_for(self, seconds: float) -> None:
        """Count a wait in vain. Time in which this host itself stood still doesn't count."""
        now = time.monotonic()
        self._silence += min(seconds, now - self._counted_until)
        self._counted_until = now

    def connect(self) -> Connection:
        """Open a connection, which is outside any transaction until it is told to BEGIN."""
        options = _DEFAULTS | self._options | {"client_encoding": "UTF8"}
        if self.host_id:
            options["application_name"] = f"meshkit {self.host_id}"
        if self.silent and in_fiber():
            raise Lost(_SILENT)
        began = time.monotonic()
        try:
            connection = off_the_loop(partial(Connection.connect, autocommit=True, **options))  # type: ignore[arg-type]
            connection.server = self
            self.heard()
            connection.execute(_SESSION)
        except psycopg.OperationalError as exc:
            if isinstance(exc, psycopg.errors.ConnectionTimeout):
                self.unheard_for(time.monotonic() - began)
            raise Lost(self.describe(exc)) from None
        if connection.info.parameter_status("server_encoding") != "UTF8":
            connection.close()
            raise InvalidOption(f"{self.name} isn't in UTF-8; make one with: createdb -E UTF8")
        self._reached = True
        return connection

    def patiently(self, attempt: Callable[[], T]) -> T:
        """Repeat the attempt while it raises `Lost`, for as long as a restart may take.

        The patience is for the whole outage, not for each caller, so a host whose database stays
        away goes back to answering, with errors.
        """
        again = False
        while True:
            try:
                result = attempt()
            except Lost:
                self._lost_at = self._lost_at or time.monotonic()
                away = time.monotonic() - self._lost_at > PATIENCE_SECONDS
                if away or self.silent or not self._reached:
                    raise
                pause(_RETRY_SECONDS * again)
                again = True
            else:
                self._lost_at = None
                return result

    def describe(self, error: BaseException) -> str:
        """Return an error's first line alone, since the details quote the refused rows."""
        return " ".join(str(error).partition("\n")[0].split())


def _parse(url: str) -> dict[str, Any]:
    # The driver's own complaints quote the URL, and with it the password.
    refusal = InvalidOption(
        "the database's URL must be like postgresql://USER:PASSWORD@HOST:PORT/NAME, "
        "with any @ / ? % or space in the password percent-encoded"
    )
    if not url.startswith(("postgresql://", "postgres://")):
        raise refusal
    try:
        options: dict[str, Any] = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise refusal from None
    # An unescaped @ or / would leave some of the password in a part that is shown.
    shown = options.get("host", "") + options.get("dbname", "")
    if "@" in shown or options.get("port", "").strip("0123456789,"):
        raise refusal
    return options
