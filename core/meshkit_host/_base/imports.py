"""Most of a short command's time goes to imports, which make many objects and no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """Keep the garbage collector from ever walking what exists by the end of this block."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
