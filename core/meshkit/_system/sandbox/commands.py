"""Finding the commands in a provider's settings: those of hooks, helpers and MCP servers."""

import contextlib
import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

_RUNS = re.compile(r"command|args|notify|helper|plugin|extensions", re.IGNORECASE)
_HOME = re.compile(r"^(file://)?(~|\$HOME|\$\{HOME\})(?=/)|^file://")
_SIZE_LIMIT = 4 * 1024 * 1024


def commands_in(path: Path, home: Path) -> list[list[str]]:
    """The words of each command in a JSON or TOML file. One that can't be read has none."""
    with contextlib.suppress(OSError, ValueError, RecursionError):
        known = path.suffix in (".json", ".jsonc", ".toml")
        if known and path.is_file() and path.stat().st_size <= _SIZE_LIMIT:
            return [
                [_HOME.sub(lambda found: str(home) if found[2] else "", word) for word in command]
                for command in _commands(_parse(path))
            ]
    return []


def _parse(path: Path) -> object:
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix == ".toml":
        import tomllib

        return tomllib.loads(text)
    try:
        return json.loads(text)
    except ValueError:
        import json5  # Only for files with comments, since it is slow.

        return json5.loads(text)


def _commands(value: object, key: str = "") -> Iterator[list[str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _commands(item, name)
    elif isinstance(value, list):
        if _RUNS.search(key):
            yield [item for item in value if isinstance(item, str)]
        for item in value:
            yield from _commands(item)
    elif isinstance(value, str) and _RUNS.search(key):
        yield [value]
        with contextlib.suppress(ValueError):
            yield shlex.split(value)
