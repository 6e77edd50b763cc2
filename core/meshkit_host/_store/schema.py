"""What every table is declared with."""

from sqlalchemy import JSON, MetaData

# Constraints need names that are the same on every database, for migrations to alter them.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

Document = JSON(none_as_null=True)
"""Also for free text, since PostgreSQL's own text types refuse NUL."""
