"""Reading a provider's JSON settings, whose faults the provider itself reports."""

from collections.abc import Iterator
from pathlib import Path

import meshkit as mk


def parse_object(data: bytes) -> mk.Json | None:
    """Return the object in a settings file, which may have comments, or None if it has none."""
    if (plain := mk.parse_record(data)) is not None:
        return plain  # json5 is a hundred times slower.
    import json5

    try:
        parsed = json5.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def read_object(path: Path, key: str | None = None) -> mk.Json:
    """Return the file's object, or the one under `key`. It is empty if there is none."""
    try:
        whole = parse_object(path.read_bytes() if path.is_file() else b"{}") or {}
    except OSError:
        return {}
    found = whole.get(key) if key else whole
    return found if isinstance(found, dict) else {}


def values_of(settings: object, key: str) -> Iterator[str]:
    """Yield each text under `key`, at any depth."""
    if isinstance(settings, dict):
        if isinstance(value := settings.get(key), str):
            yield value
        settings = list(settings.values())
    if isinstance(settings, list):
        for item in settings:
            yield from values_of(item, key)
