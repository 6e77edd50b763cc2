"""Times as the records hold them: UTC text of one width, which sorts as it should."""

from datetime import datetime, timedelta

from meshkit.wire import now


def shifted(time: str, seconds: float) -> str:
    moved = datetime.fromisoformat(time) + timedelta(seconds=seconds)
    return moved.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def later_than(time: str) -> str:
    """Return now, or just after `time` if the clock hasn't passed that, so a version changes."""
    return max(now(), shifted(time, 0.001))
