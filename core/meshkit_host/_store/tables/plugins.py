"""The table of plugins' values."""

from typing import Any

from meshkit_host._store.schema import Document, Row, column, declare


class PluginRecordRow(Row):
    """A value that a plugin keeps."""

    plugin: str = column(primary_key=True)
    kind: str = column(primary_key=True)
    key: str = column(primary_key=True)
    value: Any = column(Document)


plugin_records = declare("plugin_records", PluginRecordRow)
