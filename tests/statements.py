"""Lets all the hosts of a test process share the SQL that has been compiled for SQLite.

Each engine has a cache of its own, and compiling takes a third of a short-lived host's time.
"""

import sqlalchemy as sa


class _ForAnyEngine(dict):
    """A key begins with the engine's own dialect object, and all of SQLite's are alike."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, compiled):
        super().__setitem__(key[1:], compiled)


def share_compiled():
    cache = _ForAnyEngine()

    @sa.event.listens_for(sa.Engine, "engine_connect")
    def use_it(connection):
        if connection.dialect.name == "sqlite":
            connection.execution_options(compiled_cache=cache)
