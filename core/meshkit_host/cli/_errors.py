"""The one place where an error becomes a message and an exit code."""

import contextlib
import os
import signal
import sys
import traceback

import typer

import meshkit as mk
from meshkit_host._base.extras import ExtraMissing
from meshkit_host.cli._output import note

FAILED = 1
WRONG_USAGE = 2
INTERRUPTED = 128 + signal.SIGINT
_PIPE_CLOSED = 128 + signal.SIGPIPE


class CommandError(mk.MeshkitError):
    """The command failed or was refused. It exits with 1."""


class UsageError(CommandError):
    """The command line or the set-up is wrong. It exits with 2."""


_SET_UP_ERRORS = (
    UsageError,
    ExtraMissing,
    mk.AdapterError,
    mk.LaunchError,
    mk.ProviderNotInstalled,
    mk.ProviderSignedOut,
    mk.Unsupported,
)


def report(error: BaseException) -> int:
    """Say what went wrong, and return the exit code."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    code, message = _explain(error)
    if message:
        with contextlib.suppress(OSError):
            note(message)
    _drop_unwritable_output()
    return code


def _explain(error: BaseException) -> tuple[int, str | None]:
    match error:
        case typer.Exit():
            return error.exit_code, None
        case KeyboardInterrupt() | typer.Abort():
            return INTERRUPTED, None
        case BrokenPipeError():
            return _PIPE_CLOSED, None
        case typer.TyperException():
            return error.exit_code, _usage_message(error)
        case mk.MeshkitError():
            return WRONG_USAGE if isinstance(error, _SET_UP_ERRORS) else FAILED, f"error: {error}"
        case OSError(strerror=str(cause)):
            return FAILED, f"error: {f'{error.filename}: ' if error.filename else ''}{cause}"
    trace = "".join(traceback.format_exception(error))
    return FAILED, f"{trace}error: this is a bug in meshkit or a plugin; please report it"


def _usage_message(error: typer.TyperException) -> str:
    message = error.format_message()
    if message.startswith("Usage:"):  # A group was called with no command, and this is its help.
        return message
    context = getattr(error, "ctx", None)
    return f"error: {message}\nTry '{context.command_path if context else 'meshkit'} --help'."


def _drop_unwritable_output() -> None:
    """Drop output that can't be written, which Python would try again at exit."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
