"""`meshkit login`: the provider's own sign-in, on a PTY."""

import contextlib
import os
import select
import shutil
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from typing import Any

import pexpect

import meshkit as mk
from meshkit.hosting import Program
from meshkit_host.cli._errors import INTERRUPTED, CommandError
from meshkit_host.cli._launch_flags import Given, as_options, with_launch_flags
from meshkit_host.cli._options import ProviderArgument
from meshkit_host.cli._output import JsonOption, print_json, print_text
from meshkit_host.cli._providers import describe_sign_in

# A sign-in opens a browser, which a conversation never needs.
_DESKTOP = ["BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"]
_CHUNK = 1024


@with_launch_flags(["env", "command", "roots", "sandbox"])
def login(
    provider: ProviderArgument,
    flags: Given,
    as_json: JsonOption = False,
) -> None:
    """Run a provider's own sign-in. The credentials stay in the provider's own files."""
    adapter = mk.load_adapter(provider)
    with_desktop = flags | {"env": [*_DESKTOP, *flags.get("env", ())]}
    with Program.signing_in(adapter, **as_options(with_desktop)) as ((program, *arguments), env):
        try:
            child = pexpect.spawn(program, arguments, env=env, dimensions=_size())
        except (OSError, pexpect.ExceptionPexpect) as exc:
            raise mk.ProviderNotInstalled(f"can't run {program!r}: {exc}") from exc
        with contextlib.closing(child), _lending_the_terminal(child):
            _relay(child)
    if child.signalstatus == signal.SIGINT or child.exitstatus == INTERRUPTED:
        raise KeyboardInterrupt
    if child.exitstatus != 0:
        how = f"code {child.exitstatus}" if child.exitstatus else f"signal {child.signalstatus}"
        raise CommandError(f"the {provider} sign-in ended with {how}; try again")
    own: Given = {name: flags[name] for name in ("env", "command") if name in flags}
    sign_in = mk.provider_status(adapter, **as_options(own)).sign_in
    if sign_in.state == "unauthenticated":
        raise CommandError(f"{provider} is still signed out; try again")
    if as_json:
        print_json({"name": provider, "signIn": sign_in})
    else:
        known = sign_in.state == "authenticated"
        print_text(f"{provider}: {describe_sign_in(sign_in) if known else 'the sign-in finished'}")


def _size() -> tuple[int, int]:
    columns, rows = shutil.get_terminal_size()
    return rows, columns


@contextlib.contextmanager
def _lending_the_terminal(child: Any) -> Iterator[None]:
    """Hand the terminal to a child for the length of a block.

    Every key goes to the child as it is pressed, and the child follows the window's size.
    """
    with contextlib.ExitStack() as stack:
        if sys.stdin.isatty():
            modes = termios.tcgetattr(sys.stdin)
            stack.callback(termios.tcsetattr, sys.stdin, termios.TCSADRAIN, modes)
            tty.setraw(sys.stdin, termios.TCSADRAIN)
        for number, handler in (
            (signal.SIGWINCH, lambda *_: child.setwinsize(*_size())),
            (signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM)),
        ):
            stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


def _relay(child: Any) -> None:
    """Pass keys and output between the terminal and a sign-in.

    A sign-in draws its own screen and no model speaks in it, so its output passes as it is.
    """
    sources = [child.child_fd, sys.stdin.fileno()]
    while True:
        ready, _, _ = select.select(sources, [], [])
        if child.child_fd in ready:
            try:
                sys.stderr.buffer.write(child.read_nonblocking(_CHUNK, timeout=None))
            except pexpect.EOF:
                child.wait()
                return
            sys.stderr.buffer.flush()
        elif typed := os.read(sys.stdin.fileno(), _CHUNK):
            child.send(typed)
        else:
            child.sendeof()
            sources.pop()
