"""What a write has to itself, on PostgreSQL. On SQLite, every write has all the records.

A scope is a project's id or a session's, which stands for its project if it has one. Any other name
stands for rows that only those who give that name write, such as a plugin's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

WHOLE_HOST = "host"
"""For a change to what projects share, such as an agent, or to several of them at once."""

usual_scope: ContextVar[str] = ContextVar("usual_scope", default=WHOLE_HOST)
"""The scope of a write that names none. A request sets it from its path."""


@contextmanager
def writing_to(scope: str) -> Iterator[None]:
    """Make this the usual scope of a block, and of the tasks that it starts."""
    token = usual_scope.set(scope)
    try:
        yield
    finally:
        usual_scope.reset(token)
