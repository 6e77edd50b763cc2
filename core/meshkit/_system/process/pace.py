"""How long to let a program's output gather before the next read.

Each delivery has a fixed cost: a commit, and a write to each reader. So where that cost would
dominate, fewer and larger ones are made. A few programs at an ordinary pace never wait.
"""

CHUNK = 256 * 1024
"""The most that one read takes."""
_FLOOD, _FLOOD_PAUSE = 16 * 1024, 0.002
_CROWD = 32
_READS_A_SECOND = 1000
"""What a crowd shares. Many more would fill the event loop, and requests would wait."""
_LONGEST_PAUSE = 0.5
_BEAT = 0.025
"""Pauses end on this beat, since reads that come together cost less."""


class Pace:
    """Knows which programs wrote in the last second. Each of a crowd gets a share of the reads."""

    def __init__(self) -> None:
        self._second = 0
        self._writers: dict[int, float] = {}  # Each with the time of its last read.
        self._earlier: dict[int, float] = {}  # Those of the second before.

    def pause_after(self, writer: int, size: int, now: float) -> float:
        """Note a read of so many bytes, and return the seconds until that program's next."""
        if (second := int(now)) != self._second:
            self._earlier = self._writers if second == self._second + 1 else {}
            self._second, self._writers = second, {}
        earlier = self._earlier  # Another thread's event loop may replace it.
        before = self._writers.get(writer) or earlier.get(writer, 0)
        self._writers[writer] = now
        if size >= _FLOOD:
            return _FLOOD_PAUSE if size < CHUNK else 0
        if len(earlier) < _CROWD:
            return 0
        pause = min(len(earlier) / _READS_A_SECOND, _LONGEST_PAUSE)
        # One that writes less often than that has nothing to gather, and a pause has its cost.
        return pause + -(now + pause) % _BEAT if now - before < 2 * pause else 0
