"""Statements that run for each message or tool call.

SQLAlchemy spends several times what SQLite does on running a statement, even one from its cache.
So these are compiled once, with the conversions of their values, and go straight to the driver.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

import sqlalchemy as sa
from sqlalchemy.sql.compiler import SQLCompiler

S = TypeVar("S", bound=sa.Executable)
Given = Mapping[str, object]
_Convert = Callable[[Any], Any]
_forms: dict[sa.Executable, dict[tuple[str, ...], "_Form"]] = {}


def prepared(statement: S) -> S:
    """Mark a statement, at the top of a module, to be compiled once.

    It has a `sa.bindparam` for each value that is given when it runs, and none of those is a list
    for `in_`. An insert or an update also sets each column that it is given.
    """
    _forms[statement] = {}
    return statement


def fetch(
    connection: sa.Connection,
    statement: sa.Executable,
    given: Given,
    needed: int | None = None,
) -> Sequence[Any]:
    """Run any statement, and return its rows as named tuples: all, or at least those `needed`."""
    if statement in _forms:
        return _form_of(statement, connection.dialect, given).run(connection, [given])
    with connection.execute(statement, given) as result:
        if not result.returns_rows:
            return []
        return result.fetchmany(needed) if needed else result.all()


def run_for_each(
    connection: sa.Connection, statement: sa.Executable, rows: Sequence[Given]
) -> None:
    """Run a prepared statement that returns nothing with each row's values, which are alike."""
    if rows:
        _form_of(statement, connection.dialect, rows[0]).run(connection, rows)


def _form_of(statement: sa.Executable, dialect: sa.Dialect, given: Given) -> "_Form":
    forms, key = _forms[statement], (dialect.name, *given)
    if key not in forms:
        forms[key] = _Form(statement, dialect, given)
    return forms[key]


class _Form:
    """A statement as one kind of database takes it, with values of these names."""

    def __init__(self, statement: Any, dialect: sa.Dialect, given: Given) -> None:
        compiled = cast(SQLCompiler, statement.compile(dialect=dialect, column_keys=list(given)))
        if compiled.prefetch:
            raise TypeError("a prepared statement must be given the columns that have a default")
        expanded = compiled.construct_expanded_state(dict(given))
        self._text, self._order = expanded.statement, expanded.positiontup
        self._fixed = {name: v for name, v in expanded.parameters.items() if name not in given}
        self._computed: dict[str, Callable[[], object]] = {}
        self._writers = cast(dict[str, _Convert], dict(expanded.processors))
        for bind, name in compiled.bind_names.items():
            if bind.callable:
                self._computed[name] = bind.callable
            write = bind.type.dialect_impl(dialect).bind_processor(dialect)
            if write and name in expanded.parameters:
                self._writers[name] = write
        self._types = [column.type.dialect_impl(dialect) for column in statement.exported_columns]
        self._readers: list[tuple[int, _Convert]] = []
        self._row: Any = None

    def run(self, connection: sa.Connection, rows: Sequence[Given]) -> list[Any]:
        dialect = connection.dialect
        try:
            cursor = connection.connection.cursor()
            if len(rows) == 1:
                cursor.execute(self._text, self._write(rows[0]))
            else:
                cursor.executemany(self._text, [*map(self._write, rows)])
            found = cursor.fetchall() if self._types else []
        except dialect.loaded_dbapi.Error as exc:
            raise _as_sqlalchemy_error(connection, exc) from exc
        if found and not self._row:
            self._describe(dialect, cursor.description)
        return [self._read(list(row)) for row in found]

    def _write(self, given: Given) -> Any:
        values = {**self._fixed, **given}
        for name, compute in self._computed.items():
            values[name] = compute()
        for name, write in self._writers.items():
            values[name] = write(values[name])
        return values if self._order is None else [values[name] for name in self._order]

    def _describe(self, dialect: sa.Dialect, columns: Sequence[Any]) -> None:
        """Learn how to read rows, which depends on the types that the database reports."""
        pairs = zip(self._types, columns, strict=True)
        readers = [kind.result_processor(dialect, column[1]) for kind, column in pairs]
        self._readers = [(place, read) for place, read in enumerate(readers) if read]
        self._row = namedtuple("Row", [column[0] for column in columns], rename=True)  # type: ignore[misc]

    def _read(self, row: list[Any]) -> Any:
        for place, read in self._readers:
            row[place] = read(row[place])
        return self._row._make(row)


def _as_sqlalchemy_error(connection: sa.Connection, error: Any) -> Exception:
    dialect = connection.dialect
    if dropped := dialect.is_disconnect(error, connection.connection, None):
        connection.invalidate(error)
    wrapped: Exception = sa.exc.DBAPIError.instance(
        None, None, error, dialect.loaded_dbapi.Error, connection_invalidated=dropped
    )
    return wrapped
