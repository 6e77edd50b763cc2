"""What every table is declared with. Each subject keeps its own in its `tables` module."""

import importlib
import pkgutil

from sqlalchemy import JSON, MetaData

import meshkit_host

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


def all_tables() -> MetaData:
    for module in pkgutil.walk_packages(meshkit_host.__path__, "meshkit_host."):
        if module.name.endswith(".tables"):
            importlib.import_module(module.name)
    return metadata
