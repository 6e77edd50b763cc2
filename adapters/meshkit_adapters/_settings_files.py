"""Reading a provider's JSON settings, whose faults the provider itself reports."""

from collections.abc import Iterator
from pathlib import Path

import meshkit as mk


def read_object(path: Path, key: str | None = None) -> mk.Json:
    """The file's object, or the one under `key`. Empty if there is none."""
    try:
        whole = mk.parse_record(path.read_bytes() if path.is_file() else b"") or {}
    except OSError:
        return {}
    found = whole.get(key) if key else whole
    return found if isinstance(found, dict) else {}


def values_of(settings: object, key: str) -> Iterator[str]:
    """Each text under `key`, at any depth."""
    if isinstance(settings, dict):
        if isinstance(value := settings.get(key), str):
            yield value
        settings = list(settings.values())
    if isinstance(settings, list):
        for item in settings:
            yield from values_of(item, key)
