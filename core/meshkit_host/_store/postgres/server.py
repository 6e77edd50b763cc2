"""Reaching the server: its URL, a connection's time limits, and waiting out a restart."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from meshkit import InvalidOption

Connection = psycopg.Connection[Any]
T = TypeVar("T")

WRITE_LOCK = int.from_bytes(b"meshkitW")
"""The advisory lock that each write of the records holds, so that there is one at a time."""
FROZEN_SECONDS = 5
"""How long a writer may say nothing before the server ends its connection and frees its locks."""
PATIENCE_SECONDS = 10.0
"""How long work waits for a server that has gone away. After that it fails at once."""

CLOCK = "date_part('epoch', clock_timestamp())"

_RETRY_SECONDS = 0.1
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
SET lock_timeout = '{3 * FROZEN_SECONDS}s';
SET tcp_user_timeout = '{FROZEN_SECONDS}s';
SET standard_conforming_strings = on;
SET client_min_messages = error;
SET jit = off
"""
BEGIN_WRITING = f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s'"
BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"


class Lost(psycopg.OperationalError):
    """A connection broke or couldn't be made, so a new one may do better."""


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

    def connect(self) -> Connection:
        """Open a connection, which is outside any transaction until it is told to BEGIN."""
        options = _DEFAULTS | self._options | {"client_encoding": "UTF8"}
        if self.host_id:
            options["application_name"] = f"meshkit {self.host_id}"
        try:
            connection = psycopg.connect(autocommit=True, **options)  # type: ignore[arg-type]
            connection.execute(_SESSION)
        except psycopg.OperationalError as exc:
            raise Lost(self.describe(exc)) from None
        if connection.info.parameter_status("server_encoding") != "UTF8":
            connection.close()
            raise InvalidOption(f"{self.name} isn't in UTF-8; make one with: createdb -E UTF8")
        self._reached = True
        return connection

    def patiently(self, attempt: Callable[[], T]) -> T:
        """Repeat the attempt while it raises `Lost`, for as long as a restart may take.

        This blocks, as a slow disk would. The patience is for the whole outage, not for each
        caller, so a host whose database stays away goes back to answering, with errors.
        """
        again = False
        while True:
            try:
                result = attempt()
            except Lost:
                self._lost_at = self._lost_at or time.monotonic()
                if not self._reached or time.monotonic() - self._lost_at > PATIENCE_SECONDS:
                    raise
                time.sleep(_RETRY_SECONDS * again)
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
