"""The records and the journal on PostgreSQL. Importing this needs the `postgres` extra."""

from meshkit import InvalidOption

try:
    import psycopg  # noqa: F401
except ImportError as exc:
    raise InvalidOption(
        "PostgreSQL needs the extra meshkit[postgres], or: pip install 'psycopg[binary]'"
    ) from exc
