"""The protocol's ids and times."""

import functools
import secrets
import string
import time

_ALPHABET = string.digits + string.ascii_letters
_PLACES = [62**power for power in range(12)]


def new_id(prefix: str) -> str:
    number = secrets.randbits(128)  # One call to the system, and bits to spare.
    return f"{prefix}_{''.join([_ALPHABET[number // place % 62] for place in _PLACES])}"


def now() -> str:
    second, nanoseconds = divmod(time.time_ns(), 1_000_000_000)
    return f"{_format_second(second)}.{nanoseconds // 1_000_000:03}Z"


@functools.lru_cache(maxsize=1)
def _format_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
