"""How long to let a program's output gather before the next read.

Each delivery has a fixed cost: a commit, and a write to each reader. So where that cost would
dominate, fewer and larger ones are made. A few programs at an ordinary pace never wait.
"""

CHUNK = 256 * 1024
"""The most that one read takes."""
_FLOOD, _FLOOD_PAUSE = 16 * 1024, 0.002
_CROWD, _BEAT_FOR_EACH, _LONGEST_BEAT = 32, 0.0004, 0.08


class Pace:
    """Knows how many programs wrote in the last second. A crowd is read on a common beat."""

    def __init__(self) -> None:
        self._second = 0
        self._writers: dict[int, float] = {}  # Each with the time of its last read.
        self._beat = 0.0

    def pause_after(self, writer: int, size: int, now: float) -> float:
        """Note a read of so many bytes, and return the seconds until that program's next."""
        if (second := int(now)) != self._second:
            count = len(self._writers) if second == self._second + 1 else 0
            self._beat = min(count * _BEAT_FOR_EACH, _LONGEST_BEAT) if count >= _CROWD else 0
            self._second, self._writers = second, {}
        before, self._writers[writer] = self._writers.get(writer, second), now
        if size >= _FLOOD:
            return _FLOOD_PAUSE if size < CHUNK else 0
        beat = self._beat  # Another thread's event loop may change it.
        # One that writes less often than that has nothing to gather, and a pause has its cost.
        return beat - now % beat if now - before < 2 * beat else 0
