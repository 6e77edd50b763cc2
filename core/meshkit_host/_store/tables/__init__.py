"""The tables of the records, in one file for each subject."""

import importlib
import pkgutil

from sqlalchemy import MetaData

from meshkit_host._store.schema import metadata


def all_tables() -> MetaData:
    """Return the metadata of the records, with every subject's tables loaded."""
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    return metadata
