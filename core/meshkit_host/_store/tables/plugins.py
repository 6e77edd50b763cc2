"""The table of plugins' values."""

from typing import Any

from meshkit_host._store.schema import Document, Row, column, declare

ENCRYPTED = "$encrypted"


class PluginRecordRow(Row):
    """A value that a plugin keeps."""

    plugin: str = column(primary_key=True)
    kind: str = column(primary_key=True)
    key: str = column(primary_key=True)
    value: Any = column(Document)
    """The record, or an object with the one key `ENCRYPTED`."""


plugin_records = declare("plugin_records", PluginRecordRow)


def is_encrypted(value: object) -> bool:
    """Return whether a row's value needs the home's key."""
    return isinstance(value, dict) and value.keys() == {ENCRYPTED}
