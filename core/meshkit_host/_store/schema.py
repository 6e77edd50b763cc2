"""How tables and the types of their rows are declared.

A table's columns are the annotations of one `Row` subclass, so the database and mypy read the same
declaration:

    class NoteRow(Row):
        id: str = column(primary_key=True)
        title: str | None

    notes = declare("notes", NoteRow)

    tx.find(notes.select().filter_by(id=note_id))  # NoteRow | None

No row class is ever instantiated. At run time, a row is SQLAlchemy's own named tuple.
"""

from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    NamedTuple,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

import sqlalchemy as sa
from sqlalchemy.schema import SchemaItem

# Constraints need names that are the same on every database, for migrations to alter them.
metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

Json = dict[str, Any]
"""A JSON object, which is usually a model's dump."""
Document = sa.JSON(none_as_null=True)
"""The column type for JSON. It is for free text too, since PostgreSQL's text types refuse NUL."""

_SQL_TYPES: dict[object, Any] = {
    str: sa.String,
    Literal: sa.String,
    bool: sa.Boolean,
    int: sa.Integer,
    float: sa.Double,
    bytes: sa.LargeBinary,
    dict: Document,
    list: Document,
}


class Row:
    """The type of a row: a subclass has an annotation for each column."""

    if TYPE_CHECKING:
        _fields: tuple[str, ...]

        def _asdict(self) -> dict[str, Any]: ...


R = TypeVar("R", bound=Row)
R_co = TypeVar("R_co", bound=Row, covariant=True)


class Query(sa.Select[Any], Generic[R_co]):
    """A statement whose rows have a declared type. Filters and orderings keep the type."""


class Table(sa.Table, Generic[R_co]):
    """A table whose rows have a declared type."""

    inherit_cache = True

    if TYPE_CHECKING:

        def select(self) -> Query[R_co]: ...

    def returning(self, change: sa.Insert | sa.Update | sa.Delete) -> Query[R_co]:
        """Return a change to this table as a statement that gives the rows that it touched."""
        return cast("Query[R_co]", change.returning(self))


class _Column(NamedTuple):
    sql_type: Any = None
    owner: sa.Column[Any] | None = None
    options: dict[str, Any] | None = None


def column(sql_type: Any = None, *, owner: sa.Column[Any] | None = None, **options: Any) -> Any:
    """Say what a column's annotation doesn't. `options` are those of SQLAlchemy's `Column`.

    `owner` is another table's key: the row is deleted with the one that it names there.
    """
    return _Column(sql_type, owner, options)


def given(*names: str) -> dict[str, Any]:
    """For `filter_by`: each of these columns has the value that is given when the query runs."""
    return {name: sa.bindparam(name) for name in names}


def serial() -> Any:
    """Declare a key that the database counts up, which gives rows the order of their insertion."""
    return column(sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def counter(table: str) -> Any:
    """Declare `seq` for a table that has another key: each new row gets the next number.

    Order by it, and never by a time, since a clock can step back. Two rows get the same number
    only if they are of different projects, and were written at once.
    """
    following = sa.text(f"(SELECT coalesce(max(seq), 0) + 1 FROM {table})")
    return column(sa.BigInteger, default=following, server_default="0", index=True)


def declare(name: str, row: type[R], *constraints: SchemaItem) -> Table[R]:
    """Declare a table with a column for each annotation of `row`. Only `X | None` may be NULL."""
    columns = [
        _as_column(field, annotation, getattr(row, field, _Column()))
        for field, annotation in get_type_hints(row).items()
    ]
    return Table(name, metadata, *columns, *constraints)


def typed(row: type[R], query: sa.Select[*tuple[Any, ...]]) -> Query[R]:
    """Give a join, or a choice of columns, its row type. Call it once, at the top of a module.

    Raises `TypeError` unless the query's columns are exactly the annotations of `row`.
    """
    if odd := get_type_hints(row).keys() ^ set(query.selected_columns.keys()):
        raise TypeError(f"{row.__name__} and its query disagree on {', '.join(sorted(odd))}")
    return cast("Query[R]", query)


def part_of(table: Table[R], row: type[R]) -> Query[R]:
    """Select only the columns that `row`, a base class of the table's row type, declares."""
    return typed(row, sa.select(*(table.c[name] for name in get_type_hints(row))))


def _as_column(name: str, annotation: object, given: _Column) -> sa.Column[Any]:
    kinds = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    sql_type = given.sql_type or _SQL_TYPES[get_origin(kinds[0]) or kinds[0]]
    keys = [] if given.owner is None else [sa.ForeignKey(given.owner, ondelete="CASCADE")]
    return sa.Column(name, sql_type, *keys, nullable=NoneType in kinds, **given.options or {})
