"""Notices when files are replaced, with one look at each for all the runtimes that care."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

_INTERVAL = 0.5
_AT_ONCE = 8
_Stamp = tuple[int, int] | None
_Follower = Callable[[], None]


class Lookout:
    """Has a thread for as long as anybody follows a file."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._followers: dict[str, set[_Follower]] = {}
        self._stamps: dict[str, _Stamp] = {}
        self._running = False

    def follow(self, paths: Iterable[str], follower: _Follower) -> None:
        """Call `follower` in another thread soon after any of the paths has changed."""
        with self._lock:
            for path in paths:
                self._followers.setdefault(path, set()).add(follower)
            if not self._running:
                threading.Thread(target=self._run, name="meshkit lookout", daemon=True).start()
                self._running = True

    def unfollow(self, paths: Iterable[str], follower: _Follower) -> None:
        with self._lock:
            for path in self._followers.keys() & paths:
                self._followers[path].discard(follower)
                if not self._followers[path]:
                    del self._followers[path]

    def _run(self) -> None:
        with ThreadPoolExecutor(_AT_ONCE, "meshkit lookout") as threads:
            while paths := self._next_round():
                # A path that is new counts as changed, since it may have since it was followed.
                before, self._stamps = self._stamps, {path: _stamp(path) for path in paths}
                changed = [path for path, _ in self._stamps.items() - before.items()]
                with self._lock:
                    due = {one for path in changed for one in self._followers.get(path, ())}
                for follower in due:
                    threads.submit(follower)

    def _next_round(self) -> list[str]:
        time.sleep(_INTERVAL)
        with self._lock:
            self._running = bool(self._followers)
            return list(self._followers)


def _stamp(path: str) -> _Stamp:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


lookout = Lookout()
os.register_at_fork(after_in_child=lambda: Lookout.__init__(lookout))
