"""A time at which watchdogs kill their trees, whether or not this process can still act."""

import os
import tempfile
import threading
import time
import weakref


def uptime() -> float:
    """Seconds on the watchdog's clock, which on Linux goes on while the machine sleeps."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Deadline:
    """A time at which the processes that were given it are killed, even if their host has frozen.

    It can be put off until it passes, and never after. Any thread may use it.

    It is kept as the offset of an empty file that each watchdog inherits. So one system call moves
    it for them all, none can read half of it, and it works on a full disk.
    """

    now = staticmethod(uptime)

    def __init__(self, at: float) -> None:
        with tempfile.TemporaryFile() as file:
            self.descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self.descriptor)
        self._lock = threading.Lock()
        self._set(at)

    @property
    def remaining(self) -> float:
        with self._lock:
            return max(0.0, self._at - uptime())

    def move(self, at: float) -> bool:
        """Returns False, and changes nothing, if it has passed."""
        with self._lock:
            if ahead := uptime() < self._at:
                self._set(at)
            return ahead

    def _set(self, at: float) -> None:
        self._at = os.lseek(self.descriptor, int(at * 1000), os.SEEK_SET) / 1000
