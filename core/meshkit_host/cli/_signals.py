"""Hearing Ctrl-C and requests to end, on asyncio."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_TO_STOP = 10


@contextmanager
def on_signals(react: Callable[[signal.Signals], object]) -> Iterator[None]:
    """Call `react` on the event loop for SIGINT, SIGTERM and SIGHUP."""
    loop = asyncio.get_running_loop()

    def handle(number: int, _frame: object) -> None:
        if number != signal.SIGINT:
            # A reader that has stalled blocks the loop in a write. The alarm then ends this
            # process, and the watchdog the agent's.
            signal.alarm(_SECONDS_TO_STOP)
        loop.call_soon_threadsafe(react, signal.Signals(number))

    heard = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As under nohup.
        heard.append(signal.SIGHUP)
    earlier = {number: signal.signal(number, handle) for number in heard}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
