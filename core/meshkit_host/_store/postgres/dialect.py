"""Makes PostgreSQL keep and compare values as SQLite does, so that each rule is written once.

| Column | Here | Because |
| text | collated "C", with NUL escaped | order is by bytes, and PostgreSQL refuses NUL |
| integer | 64 bits, and never cast | a number that SQLite takes must not overflow |
| document | text | the JSON types refuse NaN, and can't be compared |

The two databases put NULL at opposite ends, so order by a nullable column with `nulls_first()`.
"""

import re
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.base import PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg, PGDialect_psycopg

URL = "postgresql+meshkit://"

TEXT_TYPE = 'TEXT COLLATE "C"'
# Escaped text sorts as the original did.
_ESCAPES = {0: "\1\1", 1: "\1\2"}
_ESCAPED = re.compile("\1([\1\2])")
# NUL and lone surrogates: one of them anywhere in a document stops any member from being read.
_UNPARSED = r"'\\u0000|\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]..'"
_REPLACEMENT = r"'\\ufffd'"


def _escape(value: Any) -> Any:
    if isinstance(value, str) and ("\0" in value or "\1" in value):
        return value.translate(_ESCAPES)
    return value


def _unescape(value: Any) -> Any:
    if isinstance(value, str) and "\1" in value:
        return _ESCAPED.sub(lambda found: chr(ord(found[1]) - 1), value)
    return value


class _Text(sa.String):
    render_bind_cast = True

    def bind_processor(self, dialect: sa.Dialect) -> Callable[[Any], Any]:
        return _escape

    def result_processor(self, dialect: sa.Dialect, coltype: object) -> Callable[[Any], Any]:
        return _unescape


class _Integer(sa.Integer):
    def result_processor(self, dialect: sa.Dialect, coltype: object) -> Callable[[Any], Any] | None:
        # The sum of a column of BIGINT is a NUMERIC.
        return (lambda value: None if value is None else int(value)) if coltype == 1700 else None


class _BigInteger(_Integer, sa.BigInteger):
    pass


class _Types(PGTypeCompiler):
    def process(self, type_: sa.types.TypeEngine[Any], **options: Any) -> str:
        if isinstance(options.get("type_expression"), sa.Column):
            if isinstance(type_, sa.String | sa.JSON):
                return TEXT_TYPE
            if isinstance(type_, sa.Integer):
                return "BIGINT"
        return super().process(type_, **options)


class _Statements(PGCompiler_psycopg):
    def visit_json_getitem_op_binary(self, binary: Any, *_: Any, **options: Any) -> str:
        """Read one member of a document, which is stored as text."""
        document, key = (self.process(side, **options) for side in (binary.left, binary.right))
        parsed = f"CAST(regexp_replace({document}, {_UNPARSED}, {_REPLACEMENT}, 'g') AS JSON)"
        if isinstance(binary.type, sa.JSON):
            return f"CAST({parsed} -> {key} AS TEXT)"  # Or the driver would parse it first.
        return f"CAST({parsed} ->> {key} AS {binary.type.compile(self.dialect)})"


class PostgresDialect(PGDialect_psycopg):
    supports_statement_cache = True
    type_compiler_cls = _Types
    statement_compiler = _Statements
    # SQLAlchemy then writes and parses documents itself, as it does for SQLite.
    supports_native_json_serialization = False
    supports_native_json_deserialization = False
    colspecs = {  # noqa: RUF012
        **PGDialect_psycopg.colspecs,
        sa.String: _Text,
        sa.Integer: _Integer,
        sa.BigInteger: _BigInteger,
        sa.JSON: sa.JSON,
    }


registry.register("postgresql.meshkit", __name__, PostgresDialect.__name__)
