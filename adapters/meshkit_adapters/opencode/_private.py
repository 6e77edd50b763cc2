"""Databases for private conversations, apart from the user's, which has everyone's."""

import hashlib
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import meshkit as mk

from . import _store

_WITH_SUBAGENTS = """
    CREATE TEMP TABLE wanted AS
    WITH RECURSIVE family(id) AS (
        VALUES (?) UNION SELECT s.id FROM shared.session s JOIN family ON s.parent_id = family.id
    )
    SELECT id FROM family
"""


def database(launch: mk.Launch, stored_in: Path | None) -> Path:
    """Return the database for the program to use, given the one that has `launch.resume`.

    A conversation in the user's database is first copied to one of its own.
    """
    inside = _store.private_folder(launch)
    outside = launch.stored_at(inside)
    if stored_in is None or launch.resume is None:
        return inside / "opencode.db"
    if stored_in.parent == outside:
        return inside / stored_in.name
    name = f"{hashlib.sha256(launch.resume.encode()).hexdigest()[:16]}.db"
    if outside.resolve() != outside:
        raise mk.InvalidOption(f"{str(outside)!r} leads through a symbolic link; remove the link")
    try:
        outside.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=outside) as unfinished:
            _copy(stored_in, launch.resume, Path(unfinished, name))
            Path(unfinished, name).replace(outside / name)
    except (OSError, sqlite3.Error) as exc:
        raise mk.LaunchError(f"can't copy the conversation from {stored_in}: {exc}") from exc
    return inside / name


def _copy(shared: Path, ref: str, target: Path) -> None:
    """Make a database with the schema of `shared`, and the rows of one conversation."""
    with closing(sqlite3.connect(target.as_uri(), uri=True, isolation_level=None)) as copy:
        copy.execute("ATTACH ? AS shared", (f"{shared.as_uri()}?mode=ro",))
        copy.execute("BEGIN")
        copy.execute(_WITH_SUBAGENTS, (ref,))
        schema = """
            SELECT type, name, sql FROM shared.sqlite_master
            WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%' ORDER BY type != 'table'
        """
        for kind, name, definition in copy.execute(schema).fetchall():
            copy.execute(definition)
            if kind == "table":
                described = copy.execute("SELECT name FROM pragma_table_info(?)", (name,))
                rows = _wanted_rows(name, {column for (column,) in described})
                table = '"{}"'.format(name.replace('"', '""'))
                copy.execute(f"INSERT INTO main.{table} SELECT * FROM shared.{table} WHERE {rows}")
        copy.execute("COMMIT")


def _wanted_rows(table: str, columns: set[str]) -> str:
    """Return the condition on a table's rows. Sign-ins and other projects stay behind."""
    if table == "session":
        return "id IN wanted"
    if table == "project":
        return "id IN (SELECT project_id FROM shared.session WHERE id IN wanted)"
    if owner := columns & {"session_id", "aggregate_id"}:
        return f"{min(owner)} IN wanted"
    return "TRUE" if "migration" in table else "FALSE"
