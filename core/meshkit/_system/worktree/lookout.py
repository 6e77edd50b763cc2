"""Notices when files are replaced, with one look at each for all the runtimes that care."""

import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

_INTERVAL = 0.5
_ROUNDS = 20
"""After so many all are called, in case one has failed or a coarse clock has hidden a change."""
_AT_ONCE = 40
_Stamp = tuple[int, int] | None
_Follower = Callable[[], None]


class Lookout:
    """Has a thread for as long as anybody follows a file."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._followed: dict[_Follower, frozenset[str]] = {}
        self._running = False

    def follow(self, paths: Iterable[str], follower: _Follower) -> None:
        """Call `follower` in another thread: soon, then after each change, and now and then."""
        with self._lock:
            self._followed[follower] = frozenset(paths)
            if not self._running:
                threading.Thread(target=self._run, name="meshkit lookout", daemon=True).start()
                self._running = True

    def unfollow(self, follower: _Follower) -> None:
        with self._lock:
            self._followed.pop(follower, None)

    def _run(self) -> None:
        stamps: dict[str, _Stamp] = {}
        followed: dict[_Follower, frozenset[str]] = {}
        with ThreadPoolExecutor(_AT_ONCE, "meshkit lookout") as threads:
            for number in itertools.count(1):
                known, followed = followed if number % _ROUNDS else {}, self._next_round()
                if not followed:
                    return
                paths = set[str]().union(*followed.values())
                before, stamps = stamps, {path: _stamp(path) for path in paths}
                changed = {path for path, _ in stamps.items() - before.items()}
                for follower, own in followed.items():
                    if follower not in known or not changed.isdisjoint(own):
                        with suppress(RuntimeError):  # No thread can be made just now.
                            threads.submit(follower)

    def _next_round(self) -> dict[_Follower, frozenset[str]]:
        time.sleep(_INTERVAL)
        with self._lock:
            self._running = bool(self._followed)
            return self._followed.copy()


def _stamp(path: str) -> _Stamp:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


lookout = Lookout()
os.register_at_fork(after_in_child=lambda: Lookout.__init__(lookout))
