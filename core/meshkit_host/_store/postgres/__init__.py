"""The records and the journal on PostgreSQL. Importing this needs the `postgres` extra."""

from meshkit import InvalidOption
from meshkit_host._base.extras import install_command

try:
    import psycopg  # noqa: F401
except ImportError as exc:
    raise InvalidOption(
        f"PostgreSQL needs the extra meshkit[postgres]; {install_command('postgres')}"
    ) from exc
