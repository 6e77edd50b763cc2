from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def counting(tx, statements):
    """Add an item to the list for each statement of a block. Each takes a cursor of its own."""
    connection = tx._connection.connection
    cursor = connection.cursor
    with patch.object(connection, "cursor", lambda: statements.append(1) or cursor()):
        yield
