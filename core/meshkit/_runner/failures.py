"""Explaining why a runtime failed, with the remedy and the program's last words."""

import logging

from meshkit._base.errors import (
    AdapterBroken,
    MeshkitError,
    ProviderError,
    ProviderExited,
    ProviderTimeout,
)
from meshkit._base.tasks import first_cause
from meshkit._runner.connection import Connection
from meshkit._runner.transports.child import ChildProcess

_TAIL = 2000
log = logging.getLogger("meshkit")


def timed_out(
    connection: Connection, what: str, seconds: float, stray: bytes | None
) -> ProviderTimeout:
    """Explain a program's silence. `stray` is its other output, or None after the handshake."""
    launch, remedy = connection.launch, "check that the agent is reachable, and answers"
    if isinstance(connection.transport, ChildProcess):
        remedy = f"run {launch.command[0]!r} by hand to see what it waits for"
    return ProviderTimeout(
        f"{_name(connection)} didn't {what} within {seconds:g} s; {remedy}"
        f"{_last_words(connection, stray)}"
    )


def exited(connection: Connection, code: int | None, stray: bytes | None) -> ProviderExited:
    launch, process = connection.launch, connection.process
    if not isinstance(connection.transport, ChildProcess):
        return ProviderExited(f"{launch.provider} ended its connection; connect again to carry on")
    how = f"was killed by signal {-code}" if code and code < 0 else f"exited with code {code}"
    remedy = (
        "resume the conversation to carry on"
        if stray is None
        else f"check that {launch.command[0]!r} runs by itself"
    )
    return ProviderExited(
        f"{_name(connection)} {how}; {remedy}{_last_words(connection, stray)}",
        exit_code=code,
        stderr=process.stderr_tail if process else "",
    )


def with_hints(connection: Connection, error: MeshkitError) -> MeshkitError:
    """Add to a handshake's error what an unknown program said, and the sandbox's part in it."""
    if connection.launch.own_home and isinstance(error, ProviderError):
        error.args = (f"{error}{_last_words(connection, None)}", *error.args[1:])
    hints = connection.process and connection.process.hints
    if hints and (lines := hints.for_failed_start(str(error), guess=False)):
        error.args = (f"{error}{lines}", *error.args[1:])
    return error


def as_failure(exc: BaseException) -> MeshkitError:
    if isinstance(exc := first_cause(exc), MeshkitError):
        return exc
    error = AdapterBroken(f"the runtime failed with {type(exc).__name__}: {exc}")
    error.__cause__ = exc
    return error


def host_failure(exc: Exception) -> MeshkitError:
    """The error with which a process fails because its listener or `before_allow` raised."""
    if isinstance(exc, MeshkitError):
        return exc
    log.error("the code that hosts a provider failed", exc_info=exc)
    error = MeshkitError(f"the code that hosts this provider raised {type(exc).__name__}")
    error.__cause__ = exc
    return error


def _name(connection: Connection) -> str:
    """The name of an adapter that runs any program would say little."""
    return connection.launch.own_home or connection.launch.provider


def _last_words(connection: Connection, stray: bytes | None) -> str:
    process = connection.process
    printed = b"" if stray is None else stray + connection.framer.unfinished[-_TAIL:]
    if isinstance(connection.transport, ChildProcess):
        printed += connection.transport.printed
    tails = {
        "It printed": printed.decode(errors="replace").strip(),
        "Its stderr ends": process.stderr_tail[-_TAIL:].strip() if process else "",
    }
    words = "".join(f"\n{title}:\n{tail}" for title, tail in tails.items() if tail)
    if stray is not None and process and process.hints:
        words += process.hints.for_failed_start(words, guess=True)
    return words
