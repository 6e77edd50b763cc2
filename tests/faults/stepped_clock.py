"""A host's `sitecustomize`: it adds the seconds in the file `clock` to the time of day."""

import mmap
import struct
import time
from pathlib import Path

_true_ns = time.time_ns
with Path(__file__).with_name("clock").open("rb") as _file:
    _offset = mmap.mmap(_file.fileno(), 8, access=mmap.ACCESS_READ)

time.time_ns = lambda: _true_ns() + struct.unpack("q", _offset)[0] * 10**9
time.time = lambda: time.time_ns() / 10**9
